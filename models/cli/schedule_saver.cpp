#include "cli/schedule_saver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/files.hpp"
#include "program/program.hpp"
#include "replay/misfit.hpp"
#include "replay/replay.hpp"
#include "support/system.hpp"

namespace ctlpool::cli {
namespace {

namespace fs = std::filesystem;

bool has_schedule(const run::Record& record) {
  return record.result.violation && !record.result.violation->schedule.empty();
}

/// With its folder relative to the schedule's, a program is found in any checkout of both.
std::string relocated(const std::string& description, const fs::path& schedule) {
  program::Spec spec = program::spec_from_json(description);
  spec.folder = fs::relative(spec.folder, fs::absolute(schedule).parent_path());
  return to_json(spec);
}

} // namespace

void ScheduleSaver::declare(Syntax& syntax) {
  const auto accept = [this](const std::string& file) {
    check_writable(file);
    file_ = file;
  };
  syntax.option("--save-schedule", "FILE", accept,
                "Write the schedule of the first violation, for `ctlpool replay`");
}

void ScheduleSaver::prepare(run::ModelChoice& model) {
  if (file_.empty()) return;
  if (model.engine != run::EngineKind::cached)
    throw std::runtime_error(fmt::format("--save-schedule needs the cached engine: {} gives no "
                                         "schedule that can be replayed",
                                         name_of(model.engine)));
  replay::Code& code = code_.emplace(replay::Code{model.variant_name});
  for (auto [path, copy] : {std::tie(model.patch, code.patch), {model.extension, code.extension}}) {
    if (path.empty()) continue;
    copy = replay::attach(path);
    // A pipe can be read only once.
    if (!fs::is_regular_file(path)) path = unpack(*copy, support::Layout::of_this_program());
  }
}

int ScheduleSaver::finish(Reporter& reporter) const {
  const int exit_code = reporter.finish();
  if (!file_.empty()) save(reporter.records());
  return exit_code;
}

void ScheduleSaver::save(std::span<const run::Record> records) const {
  auto record = std::ranges::find_if(records, [](const run::Record& one) {
    return has_schedule(one) && one.status == run::Status::failed;
  });
  if (record == records.end()) record = std::ranges::find_if(records, has_schedule);
  if (record == records.end())
    return complain(fmt::format("no violation was found, so {} was not written", file_));

  const run::Result& result = record->result;
  const trace::Violation& violation = result.violation.value();
  const bool is_program = program::is_programs_variant(result.variant);
  support::write_atomically(
      file_,
      replay::to_text({result.scenario, violation.property, is_program,
                       is_program ? relocated(record->content, file_) : record->content,
                       code_.value_or(replay::Code{result.variant}), replay::moves_of(violation)}));
  if (const auto count = std::ranges::count_if(records, has_schedule); count > 1)
    complain(fmt::format("of {} violations, {} holds that of {}", count, file_, result.scenario));
}

} // namespace ctlpool::cli
