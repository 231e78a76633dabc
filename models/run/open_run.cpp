#include "run/open_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "check/monitor.hpp"
#include "run/execution.hpp"
#include "support/stopwatch.hpp"

namespace ctlpool::run {
namespace {

constexpr int most_calls_tried = 200;
constexpr double least_seconds_for_fewer_calls = 20;

struct OpenSearch {
  Result result;
  check::CallLimits calls; // of the trace
};

scenario::Fates fates_in(const check::OpenFindings& findings, const scenario::Scenario& scenario) {
  scenario::Fates fates;
  for (int task = 0; task < std::ssize(scenario.tasks); ++task) {
    for (std::size_t index = 0; index < scenario::fate_names.size(); ++index) {
      const auto fate = static_cast<scenario::Fate>(index);
      if (findings.has(task, fate)) fates[scenario.tasks[task].name].push_back(fate);
    }
  }
  return fates;
}

void note_cuts(const check::OpenFindings& findings, const scenario::Bounds& bounds,
               Result& result) {
  const auto note = [&](check::Bound bound, std::optional<int> most, std::string_view key) {
    if (!most || !findings.has_cut(bound)) return;
    if (result.verdict == Verdict::verified) result.verdict = Verdict::bounded;
    result.notes.push_back(fmt::format("the bound {} = {} cut some schedules off", key, *most));
  };
  note(check::Bound::threads, bounds.threads, "threads");
  note(check::Bound::tasks, bounds.tasks, "tasks");
}

OpenSearch search_open(const scenario::Scenario& scenario, const Model& model,
                       engine::Settings settings, const check::CallLimits* limits = nullptr) {
  settings.leaks_pile_up = limits == nullptr;
  trace::Tracer tracer = tracer_for(EngineKind::cached);
  check::Monitor monitor(scenario, tracer, limits);
  Result result = Execution{program_for(scenario, model), monitor, tracer}.check(EngineKind::cached,
                                                                                 settings, {});
  complete(result, scenario, model, monitor);
  result.fates = result.violation ? scenario::Fates() : fates_in(monitor.findings(), scenario);
  if (!result.violation) note_cuts(monitor.findings(), scenario.bounds, result);
  return {std::move(result), monitor.calls_traced()};
}

bool is_a_leak(const Result& result) {
  return result.violation && result.violation->property == Property::no_leak;
}

/// Searches again with none of the trace's calls, one of them and so on, until a violation shows.
/// Each search gets half of the time that is left, since ruling a number out may take far longer
/// than finding a fault.
void drop_needless_calls(OpenSearch& found, const scenario::Scenario& scenario, const Model& model,
                         engine::Settings settings) {
  Result& result = found.result;
  double seconds = std::max(least_seconds_for_fewer_calls, result.seconds);
  if (settings.time_limit_seconds)
    seconds = std::min(seconds, *settings.time_limit_seconds - result.seconds);
  settings.on_progress = {};
  const support::Stopwatch stopwatch;
  check::CallLimits limits = found.calls;
  int ruled_out = 0; // every number of calls below it
  // The trace of a leak has not been shortened at all, so one with as many calls is better too.
  const int end = std::min(found.calls.count + (is_a_leak(result) ? 1 : 0), most_calls_tried);
  for (int calls = 0; calls < end; ++calls) {
    settings.time_limit_seconds = (seconds - stopwatch.seconds()) / 2;
    if (settings.time_limit_seconds <= 0) break;
    limits.count = calls;
    OpenSearch shorter = search_open(scenario, model, settings, &limits);
    if (shorter.result.violation && (is_a_leak(result) || !is_a_leak(shorter.result))) {
      result.violation = std::move(shorter.result.violation);
      found.calls = std::move(shorter.calls);
      break;
    }
    if (shorter.result.verdict != Verdict::incomplete) ruled_out = calls + 1;
  }
  if (ruled_out < found.calls.count)
    result.notes.emplace_back("the search for a trace with fewer calls did not finish");
  result.seconds += stopwatch.seconds();
}

} // namespace

Result check_open_scenario(const scenario::Scenario& scenario, const Model& model,
                           EngineKind engine, const engine::Settings& settings) {
  if (engine != EngineKind::cached)
    return {.scenario = scenario.name,
            .variant = model.variant(),
            .engine = engine,
            .limit = "an open client, whose runs have no end for an engine that keeps no states; "
                     "use --engine cached",
            .fates = scenario::Fates()};
  OpenSearch found = search_open(scenario, model, settings);
  if (found.result.violation) drop_needless_calls(found, scenario, model, settings);
  return std::move(found.result);
}

} // namespace ctlpool::run
