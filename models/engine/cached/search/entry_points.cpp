#include "engine/cached/cached.hpp"

#include <algorithm>
#include <memory>
#include <new>
#include <stdexcept>

#include <fmt/format.h>

#include "engine/cached/search/audit.hpp"
#include "engine/cached/search/bounded_process.hpp"
#include "engine/cached/search/crowding.hpp"
#include "engine/cached/search/explorer.hpp"
#include "engine/cached/search/random_walks.hpp"
#include "engine/cached/search/replay.hpp"
#include "engine/cached/search/rounding_trial.hpp"
#include "engine/cached/threads/host_scope.hpp"
#include "support/debugger.hpp"

namespace ctlpool::engine::cached {
namespace {

void note_unexplored_stores(const Assumptions& assumptions, MemoryRules rules,
                            Exploration& result) {
  const bool is_sc = rules.model == MemoryRules::Model::sc;
  if (is_sc ? !assumptions.has_weak_order() : assumptions.holds(Assumption::histories_are_short))
    return;
  result.coverage = Coverage::as_asked;
  if (is_sc) {
    result.notes.emplace_back("some atomic operations are weaker than seq_cst: races were judged "
                              "by the real orders, but every load saw the newest store");
  } else if (rules.history) {
    result.notes.push_back(
        fmt::format("only the newest {} stores to each atomic were tried", *rules.history));
  } else {
    result.coverage = Coverage::cut_short;
    result.limit = {.phrase =
                        fmt::format("an atomic{{}} that has more than {} stores which a thread "
                                    "could still read; --history N tries the newest N",
                                    MemoryRules::cap),
                    .place = assumptions.place_of_long_history()};
  }
}

bool is_too_large(const Limit& limit) {
  return limit.kind == Limit::Kind::time || limit.kind == Limit::Kind::memory;
}

std::optional<Remark> advise(Stepper& stepper, const Settings& settings) {
  std::optional<Remark> advice = find_crowding(stepper);
  if (advice && !settings.bound)
    advice->phrase += "; --bound 2 tries only the schedules with at most two preemptions";
  return advice;
}

/// `in_use` leads to the stepper during each interlude.
Exploration search(const Program& program, Observer& observer, const Settings& settings,
                   Budget& budget, Stepper*& in_use, const Interlude& interlude) try {
  const support::Sharing sharing =
      settings.jobs > 1 ? support::Sharing::with_children : support::Sharing::this_process;
  Assumptions assumptions(sharing, settings.memory);
  Stepper stepper(program, observer, assumptions);
  in_use = &stepper;
  Exploration result = explore(stepper, settings, budget, sharing, interlude);
  if (!assumptions.gap()) try_rounding(result, stepper, settings, budget, sharing);
  if (const auto gap = assumptions.gap(); gap && !result.fault && !result.limit) {
    result.coverage = Coverage::cut_short;
    result.limit = {gap->what};
    if (*gap->place != 0) result.limit->phrase += std::string(" (") + gap->place + ")";
  }
  if (!result.fault && result.limit && is_too_large(*result.limit))
    result.advice = advise(stepper, settings);
  if (!result.fault && !result.limit) note_unexplored_stores(assumptions, settings.memory, result);
  return result;
} catch (const std::bad_alloc&) {
  return {.limit = Limit::of_memory()};
}

/// The observer's last run must be the traced one that ends in the fault.
void adopt(const BoundedProcess::Found& found, const Program& program, Observer& observer,
           Exploration& result) {
  const Replay again = replay(program, observer, found.schedule);
  if (!again.misfit.empty() || (!again.fault && found.kind != FaultKind::livelock))
    throw std::logic_error("a fault of another search did not come back when it was replayed");
  result = {.states = result.states,
            .transitions = result.transitions,
            .fault = again.fault.value_or(livelock()),
            .schedule = found.schedule,
            .notes = found.notes};
}

Exploration search_beside_bound_2(const Program& program, Observer& observer,
                                  const Settings& settings, Budget& budget) {
  Stepper* stepper = nullptr;
  if (settings.bound) return search(program, observer, settings, budget, stepper, {});

  BoundedProcess bounded(budget, [&](const Interlude& interlude) {
    // A process has room for one stepper, and this one never returns to that of its parent.
    if (stepper != nullptr) std::destroy_at(stepper);
    const Settings own{.memory_limit_bytes = settings.memory_limit_bytes,
                       .bound = BoundedProcess::bound,
                       .memory = settings.memory,
                       .leaks_pile_up = settings.leaks_pile_up};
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

/// A step leaves to a stale load what other threads could have seen in its middle. But a trace
/// should blame weak orders only for a fault that needs them.
void prefer_newest_stores(const Program& program, Observer& observer, const Settings& settings,
                          double seconds_so_far, Exploration& result) {
  constexpr double least_seconds = 0.5;
  if (!result.fault || std::ranges::all_of(result.schedule, std::logical_not(), &Move::behind))
    return;
  const Settings own{.time_limit_seconds = std::max(seconds_so_far, least_seconds),
                     .memory_limit_bytes = settings.memory_limit_bytes,
                     .bound = settings.bound,
                     .memory = {.model = MemoryRules::Model::sc},
                     .cancelled = settings.cancelled};
  Budget budget(own);
  Stepper* stepper = nullptr;
  const Exploration plain = search(program, observer, own, budget, stepper, {});
  const bool is_the_same = plain.fault && plain.fault->kind == result.fault->kind &&
                           plain.fault->message == result.fault->message;
  const Exploration& better = is_the_same ? plain : result;
  adopt({result.fault->kind, better.schedule, better.notes}, program, observer, result);
}

} // namespace

Exploration explore(const Program& program, Observer& observer, const Settings& settings) {
  Budget budget(settings);
  if (!settings.has_side_searches) {
    Stepper* stepper = nullptr;
    return search(program, observer, settings, budget, stepper, {});
  }
  Exploration result = search_beside_bound_2(program, observer, settings, budget);
  prefer_newest_stores(program, observer, settings, budget.seconds(), result);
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
    result.fault = livelock_at_the_end_of(stepper, schedule);
  if (replayed.halt && !result.fault) result.misfit = "it reaches " + replayed.halt->limit.phrase;
  if (result.fault) support::StopAtFault::note_fault(); // one that no step makes, such as a hang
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
