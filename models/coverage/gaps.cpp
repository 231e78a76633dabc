#include "coverage/gaps.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <fstream>
#include <regex>

#include "support/input.hpp"

namespace ctlpool::coverage {
namespace {

namespace fs = std::filesystem;

/// A gap is named by its line's text, so that an exception outlives edits elsewhere.
struct Exception {
  std::string file;
  std::string missed; // "condition 1 false: if (x) f();", or "all" for the whole file
  std::size_t line_in_list = 0;
  bool is_used = false;
};

std::vector<Exception> read_exceptions(const fs::path& list) {
  const toml::table table = toml::parse_file(list.string());
  std::vector<Exception> exceptions;
  if (!table["gap"].is_array()) return exceptions;
  for (const toml::node& gap : *table["gap"].as_array()) {
    const toml::array* const missed = gap.at_path("missed").as_array();
    if (missed == nullptr || gap.at_path("reason").value_or(std::string()).empty())
      throw support::InputError({list.native(), gap.source().begin.line},
                                "a gap needs a reason, and a list of what is missed");
    for (const toml::node& one : *missed)
      exceptions.push_back({gap.at_path("file").value_or(std::string()),
                            one.value_or(std::string()), one.source().begin.line});
  }
  return exceptions;
}

/// Each line without its comment and the space around it, from index 1.
std::vector<std::string> code_of(const fs::path& header) {
  static const std::regex padding(R"(^\s+|\s*//.*)");
  std::vector<std::string> lines(1);
  std::ifstream in(header);
  for (std::string line; std::getline(in, line);)
    lines.push_back(std::regex_replace(line, padding, ""));
  return lines;
}

struct Tally {
  int lines = 0;
  int lines_reached = 0;
  int branches = 0;
  int branches_reached = 0;

  void add(const Site& site, bool is_reached) {
    ++(site.is_line() ? lines : branches);
    if (is_reached) ++(site.is_line() ? lines_reached : branches_reached);
  }
  [[nodiscard]] std::string row(std::string_view name) const {
    return fmt::format("{:<28} {:>4} of {:<4} {:>4} of {}\n", name, lines_reached, lines,
                       branches_reached, branches);
  }
};

class Auditor {
public:
  Auditor(Reached reached, const fs::path& list)
      : reached_(std::move(reached)), list_(list), exceptions_(read_exceptions(list)) {}

  void audit_header(const std::string& file, const std::vector<std::string>& code) {
    if (is_excused(file, "all")) return;
    Tally tally;
    for (std::size_t line = 1; line < code.size(); ++line)
      audit_line(file, line, code[line], tally);
    result_.table += tally.row(file);
  }

  Audit finish() {
    for (const Exception& exception : exceptions_) {
      if (!exception.is_used)
        result_.complaints.push_back(fmt::format("{}:{}: this gap no longer exists", list_.string(),
                                                 exception.line_in_list));
    }
    result_.table += total_.row("all");
    return std::move(result_);
  }

private:
  Reached reached_;
  fs::path list_;
  std::vector<Exception> exceptions_;
  Tally total_;
  Audit result_{.table = fmt::format("{:<28} {:>8} {:>14}\n", "header", "lines", "branches"),
                .complaints = {}};

  /// Each exception excuses one gap.
  bool is_excused(const std::string& file, const std::string& missed) {
    const auto found = std::ranges::find_if(exceptions_, [&](const Exception& exception) {
      return !exception.is_used && exception.file == file && exception.missed == missed;
    });
    if (found == exceptions_.end()) return false;
    found->is_used = true;
    return true;
  }

  void audit_line(const std::string& file, std::size_t line, const std::string& code,
                  Tally& tally) {
    // A brace alone holds only clean-ups, some of them for exceptions that nothing throws.
    if (code.find_first_not_of("{}();") == std::string::npos) return;
    // A template that nothing instantiates has no probes.
    static const std::regex statement(R"(\b(return|throw) .*\(|\b(if|for|while) \()");
    const Site whole{file, line, 0, 0, "line"};
    if (std::regex_search(code, statement)) reached_.try_emplace(whole, false);

    int outcomes = 0;
    for (auto entry = reached_.lower_bound(whole);
         entry != reached_.end() && entry->first.file == file && entry->first.line == line;
         ++entry) {
      const auto& [site, is_reached] = *entry;
      tally.add(site, is_reached);
      total_.add(site, is_reached);
      const std::string missed =
          site.is_line() ? "line: " + code
                         : fmt::format("condition {} {}: {}", outcomes++ / 2 + 1, site.kind, code);
      if (!is_reached && !is_excused(file, missed))
        result_.complaints.push_back(
            fmt::format("executor/include/{}:{}: missed {}", file, line, missed));
    }
  }
};

} // namespace

Audit audit(Reached reached, const fs::path& include, const fs::path& exceptions) {
  Auditor auditor(std::move(reached), exceptions);
  std::vector<fs::path> headers(fs::recursive_directory_iterator(include), {});
  std::ranges::sort(headers);
  for (const fs::path& header : headers) {
    if (header.extension() == ".hpp")
      auditor.audit_header(header.lexically_relative(include), code_of(header));
  }
  return auditor.finish();
}

} // namespace ctlpool::coverage
