#include "properties/sweep/journal.hpp"

#include <fcntl.h>

#include "run/json.hpp"
#include "support/input.hpp"

namespace ctlpool::sweep {
namespace {

constexpr std::size_t max_journal_bytes = std::size_t{1} << 30U;
constexpr std::string_view title = "ctlpool sweep journal ";

} // namespace

Journal::Journal(std::filesystem::path file, const std::string& identity) : file_(std::move(file)) {
  const std::string head = std::string(title) + identity;
  if (!std::filesystem::exists(file_) || std::filesystem::is_empty(file_))
    support::write_atomically(file_, head);
  const std::string whole = support::read_file(file_, max_journal_bytes);
  std::string_view text = whole;
  if (const std::string_view first = support::take_line(text); first != head)
    throw std::runtime_error(
        file_.string() + (first.starts_with(title)
                              ? " is from a sweep with other options or another build: delete it"
                              : " is not the journal of a sweep"));
  while (!text.empty()) {
    try {
      run::Result result = run::record_from_json(support::take_line(text)).result;
      if (result.sweep) earlier_[result.scenario] = result;
    } catch (const std::runtime_error&) { // NOLINT(bugprone-empty-catch): that batch is run again
    }
  }
  end_ = {open(file_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), "write " + file_.string()};
}

const run::Result* Journal::find(const std::string& batch) const {
  const auto found = earlier_.find(batch);
  return found == earlier_.end() ? nullptr : &found->second;
}

void Journal::add(const run::Record& record) {
  // The line break comes first, so that a line that a kill cut short spoils no other.
  if (find(record.result.scenario) == nullptr)
    support::write_all(end_.get(), "\n" + run::to_json(record), file_);
}

} // namespace ctlpool::sweep
