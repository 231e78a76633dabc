#include "properties/sweep/cause.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>
#include <sstream>

#include "support/origin.hpp"

namespace ctlpool::sweep {
namespace {

using run::Property;
using trace::TraceStep;

/// Threads and tasks of generated scenarios are single letters, or numbered.
std::string without_names(const std::string& message) {
  std::istringstream words(message);
  std::string pattern;
  for (std::string word; words >> word;) {
    const bool varies =
        std::ranges::count_if(word, [](unsigned char c) { return std::isalpha(c) != 0; }) <= 1 ||
        word.find_first_of("0123456789") != std::string::npos;
    if (!varies) pattern += " " + word;
    else if (!pattern.ends_with(" _")) pattern += " _";
  }
  return pattern;
}

/// The innermost function of the pool itself. Empty for a step outside the pool.
std::string place_of(const TraceStep& step) {
  for (const trace::SourceFrame& frame : step.frames | std::views::reverse) {
    if (support::executor_header(frame.file) == "pool.hpp") return frame.function;
  }
  return {};
}

int count_after(const TraceStep& step) { return step.ctl ? worker_count_of(*step.ctl) : 0; }

std::string last_change_in(const std::vector<TraceStep>& trace) {
  std::string change;
  std::set<std::string> failed_to_start; // threads, until their next change
  for (std::size_t index = 1; index < trace.size(); ++index) {
    const TraceStep& step = trace[index];
    const TraceStep& before = trace[index - 1];
    if (step.is_failed_start) failed_to_start.insert(step.thread);
    if (count_after(step) == count_after(before) && step.queue == before.queue) continue;
    const std::string place = place_of(step);
    if (place.empty()) continue;
    change = " after " + place;
    if (failed_to_start.erase(step.thread) > 0) change += ", for a thread that did not start";
  }
  return change;
}

} // namespace

std::string cause_of(const trace::Violation& violation) {
  const bool is_hang = violation.property == Property::no_stranded_task ||
                       violation.property == Property::no_deadlock ||
                       (violation.property == Property::termination && violation.is_hang);
  return std::string(name_of(violation.property)) +
         (is_hang ? last_change_in(violation.trace) : ":" + without_names(violation.message));
}

} // namespace ctlpool::sweep
