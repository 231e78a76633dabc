#include "engine/native/search.hpp"

#include <memory>
#include <random>
#include <set>
#include <utility>

#include "engine/budget.hpp"
#include "engine/native/run.hpp"

namespace ctlpool::engine::native {

Exploration explore(const Program& program, Observer& observer, const Settings& settings) {
  Budget budget(settings);
  std::mt19937_64 seeds(settings.seed);
  std::set<Outcome> outcomes;
  Exploration result;
  while (result.states < settings.runs.value_or(default_runs) && !result.fault && !result.limit) {
    if (budget.spent(result.states)) {
      result.limit = budget.limit();
      break;
    }
    const auto run = std::make_shared<Run>(program, observer, seeds());
    Ending ending = run->perform(budget, result.states);
    if (!ending.limit) ++result.states;
    if (!ending.limit && !ending.fault) outcomes.insert(run->outcome());
    result.fault = std::move(ending.fault);
    result.limit = std::move(ending.limit);
  }
  result.outcomes.assign(outcomes.begin(), outcomes.end());
  if (!result.limit && !result.fault) result.coverage = Coverage::as_asked;
  result.notes.emplace_back(
      result.fault ? "real threads cannot repeat a run: the trace is what was noted during the one "
                     "that failed, without its single operations, and it was not replayed"
                   : "this engine sees no data race, use after free, leak of memory or livelock");
  return result;
}

} // namespace ctlpool::engine::native
