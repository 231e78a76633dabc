#include "cli/reporter.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "cli/files.hpp"
#include "report/ci_formats.hpp"
#include "report/html.hpp"
#include "report/table.hpp"
#include "run/json.hpp"
#include "support/stop_requests.hpp"
#include "support/system.hpp"

namespace ctlpool::cli {
namespace {

bool wants_colour() {
  const char* const refusal = std::getenv("NO_COLOR");
  const char* const terminal = std::getenv("TERM");
  return isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || *refusal == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

std::string json_lines(std::span<const run::Record> records) {
  std::string text;
  for (const run::Record& record : records) text += run::to_json(record) + "\n";
  return text;
}

} // namespace

void Reporter::declare(Syntax& syntax) {
  syntax.flag("--json", json_, "Print one JSON object a scenario, one a line, and no table");
  syntax.flag("--full-trace", full_trace_, "Show every step of a trace, with nothing folded");
  syntax.option("--save-json", "FILE", write_later(json_lines), "Also write that JSON to a file");
  syntax.option("--junit", "FILE", write_later(report::to_junit), "Also write JUnit XML");
  syntax.option("--html", "FILE", write_later(report::to_html),
                "Also write a page with the results, and traces to step through");
}

Accept Reporter::write_later(Format format) {
  return [this, format = std::move(format)](const std::string& file) {
    check_writable(file);
    std::signal(SIGPIPE, SIG_IGN); // the report is still wanted after `| head`
    files_.emplace_back(file, format);
  };
}

void Reporter::add(run::Record record) {
  if (json_) {
    print(json_lines({&record, 1}));
  } else if (!record.result.sweep) {
    if (!std::exchange(has_head_, true)) print(report::table_head());
    print(run::printable(report::table_row(record)));
  }
  records_.push_back(std::move(record));
}

std::vector<run::Job> Reporter::prepare(const std::function<std::vector<run::Job>()>& build) try {
  const support::StopRequests requests;
  std::vector<run::Job> jobs = build();
  if (support::StopRequests::count() > 0) throw support::Stopped();
  return jobs;
} catch (const support::Stopped& stopped) {
  add(run::judge({.scenario = "the build", .variant = {}, .limit = stopped.cause}, {}));
  return {};
}

int Reporter::finish() {
  if (!json_) print(report::table_foot(records_, {full_trace_, wants_colour()}));
  for (const run::Record& record : records_) {
    if (record.status == run::Status::passed) continue;
    const std::string title = record.result.scenario + ": " + std::string(name_of(record.status));
    annotate(report::github_annotation(record.file, 0, title, record.reason), json_);
  }
  for (const auto& [file, format] : files_) support::write_atomically(file, format(records_));
  return run::exit_code_of(records_);
}

void Reporter::refuse(const support::InputError& error) const {
  complain(error.what());
  annotate(report::github_annotation(error.file, error.line, "bad input", error.cause), json_);
}

} // namespace ctlpool::cli
