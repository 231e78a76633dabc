#include "properties/sweep/cause.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace ctlpool::sweep {
namespace {

using check::Property;
using check::TraceStep;

/// A hang shows long after the step that caused it. Other violations are seen as they happen.
bool shows_at_rest(const check::Violation& violation) {
  return violation.property == Property::no_stranded_task ||
         violation.property == Property::termination || violation.property == Property::no_deadlock;
}

/// The innermost function of the pool itself, or else of the executor's other files.
std::string place_of(const TraceStep& step) {
  const auto frames = step.frames | std::views::reverse;
  const auto in_pool = std::ranges::find_if(frames, [](const check::SourceFrame& frame) {
    return frame.file.ends_with("ctlpool/pool.hpp") && frame.function != "attempt";
  });
  return in_pool != frames.end() ? in_pool->function : step.frames.back().function;
}

} // namespace

std::string cause_of(const check::Violation& violation) {
  std::string place;
  bool start_failed = false;
  const TraceStep* before = nullptr;
  for (const TraceStep& step : violation.trace) {
    const bool changes_pool =
        before != nullptr && (step.ctl != before->ctl || step.queue != before->queue);
    if (!step.frames.empty() && (changes_pool || !shows_at_rest(violation))) place = place_of(step);
    start_failed |= step.text == "the thread fails to start";
    before = &step;
  }
  std::string cause(name_of(violation.property));
  if (!place.empty()) cause += (shows_at_rest(violation) ? " after " : " in ") + place;
  return start_failed ? cause + ", when a thread fails to start" : cause;
}

} // namespace ctlpool::sweep
