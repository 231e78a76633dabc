#include "report/trace_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace ctlpool::report {
namespace {

std::string place_of(const std::vector<check::SourceFrame>& frames) {
  if (frames.empty()) return {};
  const check::SourceFrame& frame = frames.back();
  return fmt::format("{} at {}:{}", frame.function, frame.file.substr(frame.file.rfind('/') + 1),
                     frame.line);
}

std::string pool_after(const check::TraceStep& step) {
  if (!step.ctl) return {};
  return fmt::format("{}/{} [{}]", run_state_name(*step.ctl), worker_count_of(*step.ctl),
                     fmt::join(step.queue, " "));
}

} // namespace

std::string trace_text(const check::Violation& violation) {
  std::size_t thread_width = 0;
  std::size_t text_width = 0;
  for (const check::TraceStep& step : violation.trace) {
    thread_width = std::max(thread_width, step.thread.size());
    text_width = std::max(text_width, step.text.size());
  }
  std::string text =
      fmt::format("violated: {}    {}\n\n", name_of(violation.property), violation.message);
  for (const check::TraceStep& step : violation.trace)
    text += fmt::format("  {:{}}  {:{}}  {:18}  {}\n", step.thread, thread_width, step.text,
                        text_width, pool_after(step), place_of(step.frames));
  if (!violation.participants.empty()) text += '\n';
  for (const check::Participant& party : violation.participants)
    text += fmt::format("  {} {}  {}\n", party.thread, party.doing, place_of(party.frames));
  return text;
}

} // namespace ctlpool::report
