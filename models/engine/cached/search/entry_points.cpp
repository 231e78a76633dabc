#include "engine/cached/cached.hpp"

#include <new>

#include "engine/cached/search/audit.hpp"
#include "engine/cached/search/explorer.hpp"
#include "engine/cached/search/random_walks.hpp"
#include "engine/cached/search/replay.hpp"
#include "engine/cached/search/rounding_trial.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

Exploration explore(const Program& program, Observer& observer, const Settings& settings) try {
  const support::Sharing sharing =
      settings.jobs > 1 ? support::Sharing::with_children : support::Sharing::this_process;
  Budget budget(settings);
  Assumptions assumptions(sharing);
  Stepper stepper(program, observer, assumptions);
  Exploration result = explore(stepper, settings, budget, sharing);
  if (!assumptions.gap()) try_rounding(result, stepper, settings, budget, sharing);
  if (const auto gap = assumptions.gap(); gap && !result.fault && !result.limit) {
    result.coverage = Coverage::cut_short;
    result.limit = {gap->what};
    if (*gap->place != 0) result.limit->phrase += std::string(" (") + gap->place + ")";
  }
  if (!assumptions.holds(Assumption::orders_are_seq_cst))
    result.notes.emplace_back("some atomic operations are weaker than seq_cst: races were "
                              "judged by the real orders, but stale reads were not explored");
  return result;
} catch (const std::bad_alloc&) {
  return {.limit = Limit::of_memory()};
}

Replay replay(const Program& program, Observer& observer, const Schedule& schedule) {
  Assumptions assumptions(support::Sharing::this_process);
  Stepper stepper(program, observer, assumptions);
  const Replayed replayed = follow(stepper, schedule);
  Replay result{.moves_made = replayed.moves_made, .misfit = replayed.misfit};
  if (!replayed.halt) {
    for (const int slot : stepper.runnable())
      result.possible.push_back({slot, stepper.pending(slot).operation});
  }
  if (replayed.halt) result.fault = replayed.halt->fault;
  else if (replayed.misfit.empty() && ends_in_livelock(stepper, schedule))
    result.fault = livelock();
  if (replayed.halt && !result.fault) result.misfit = "it reaches " + replayed.halt->limit.phrase;
  return result;
}

Exploration walk(const Program& program, Observer& observer, std::span<const WalkPlan> plans,
                 std::size_t most_steps) {
  Assumptions assumptions(support::Sharing::this_process);
  Stepper stepper(program, observer, assumptions);
  for (const WalkPlan plan : plans) {
    walk(stepper, plan, most_steps);
    if (stepper.halted() && !stepper.halt().fault) return {.limit = stepper.halt().limit};
    if (stepper.halted()) return {.fault = stepper.halt().fault};
    if (!stepper.alive().empty()) return {.fault = livelock()};
  }
  return {.coverage = Coverage::as_asked};
}

Audit audit(const Program& program, Observer& observer, Identity identity) {
  Assumptions assumptions(support::Sharing::this_process);
  Stepper stepper(program, observer, assumptions);
  Audit result;
  for (const Identity how : {Identity::renamed, identity}) {
    std::uint64_t version = 0;
    do {
      version = assumptions.version();
      result = audit(stepper, how);
    } while (assumptions.version() != version);
  }
  return result;
}

bool is_running_model_code() { return model_code_runs; }

} // namespace ctlpool::engine::cached
