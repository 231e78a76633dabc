#include "engine/cached/cached.hpp"

#include <memory>
#include <new>
#include <stdexcept>

#include "engine/cached/search/audit.hpp"
#include "engine/cached/search/bounded_process.hpp"
#include "engine/cached/search/explorer.hpp"
#include "engine/cached/search/random_walks.hpp"
#include "engine/cached/search/replay.hpp"
#include "engine/cached/search/rounding_trial.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {
namespace {

/// `in_use` leads to the stepper during each interlude.
Exploration search(const Program& program, Observer& observer, const Settings& settings,
                   Budget& budget, Stepper*& in_use, const Interlude& interlude) try {
  const support::Sharing sharing =
      settings.jobs > 1 ? support::Sharing::with_children : support::Sharing::this_process;
  Assumptions assumptions(sharing);
  Stepper stepper(program, observer, assumptions);
  in_use = &stepper;
  Exploration result = explore(stepper, settings, budget, sharing, interlude);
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

/// The observer's last run must be the traced one that ends in the fault.
void adopt(const BoundedProcess::Found& found, const Program& program, Observer& observer,
           Exploration& result) {
  const Replay again = replay(program, observer, found.schedule);
  if (!again.misfit.empty() || (!again.fault && found.kind != FaultKind::livelock))
    throw std::logic_error("a fault of the bounded search did not come back when it was replayed");
  result = {.states = result.states,
            .transitions = result.transitions,
            .fault = again.fault.value_or(livelock()),
            .schedule = found.schedule,
            .notes = found.notes};
}

} // namespace

Exploration explore(const Program& program, Observer& observer, const Settings& settings) {
  Budget budget(settings);
  Stepper* stepper = nullptr;
  if (settings.bound || !settings.keeps_up_with_bound_2) return search(program, observer, settings, budget, stepper, {});

  BoundedProcess bounded(budget, [&](const Interlude& interlude) {
    // A process has room for one stepper, and this one never returns to that of its parent.
    if (stepper != nullptr) std::destroy_at(stepper);
    const Settings own{.memory_limit_bytes = settings.memory_limit_bytes,
                       .bound = BoundedProcess::bound};
    Budget own_budget(own);
    return search(program, observer, own, own_budget, stepper, interlude);
  });
  const auto has_worse_than_a_leak = [&] {
    return bounded.found() && bounded.found()->kind != FaultKind::leak;
  };
  Exploration result = search(program, observer, settings, budget, stepper, [&] {
    bounded.catch_up();
    return has_worse_than_a_leak();
  });
  stepper = nullptr;
  // One schedule that is too much for the checker must not hide a fault on another.
  if (result.limit && !result.fault) bounded.finish();
  if (has_worse_than_a_leak() || (bounded.found() && !result.fault))
    adopt(bounded.found().value(), program, observer, result);
  return result;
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
