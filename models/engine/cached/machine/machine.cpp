#include "engine/cached/machine/machine.hpp"

#include <algorithm>
#include <vector>

#include "engine/cached/base/shadows.hpp"
#include "engine/cached/machine/crash_guard.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

void run_out_of_memory() {
  if (!std::exchange(model_code_runs, false)) throw std::bad_alloc();
  Machine::active().execution.stop({.limit = Limit::of_memory()});
}

Machine::Machine(const Program& program, Observer& observer, Assumptions& assumptions)
    : program(program), assumptions(assumptions),
      execution(
          threads, observer, undo, [] { active().recursion.check(); },
          [](int slot) -> std::span<const Time> { return active().memory.clocks.of(slot); }),
      scheduler(surroundings(), observer, spurious),
      observation(surroundings(), observer, scheduler, stale), observer_(observer) {
  guard_against_crashes();
  active_ = this;
}

Machine::~Machine() {
  // The next machine finds the shadow of the stacks clean. The observer keeps what it last saw.
  const std::span<std::byte> notes = observation.notes().all;
  const std::vector<std::byte> seen(notes.begin(), notes.end());
  restore(0);
  std::ranges::copy(seen, notes.begin());
  active_ = nullptr;
}

void Machine::set_mode(const RunMode& mode) {
  execution.set_mode(mode);
  keeps_addresses_ = mode.keeps_addresses || !assumptions.may_rename();
  memory.accesses.adopt_mode();
  memory.model.follows_sc_order =
      mode.unreduced || !assumptions.holds(Assumption::sc_order_is_the_schedule);
}

void Machine::reset(const RunMode& mode) {
  restore(0);
  set_mode(mode);
  execution.restart();
  observer_.begin_run(observation, mode.traced);
  spurious.restart();
  clock.restart();
  lifecycle.start_first_thread();
}

void Machine::restore(Mark mark) {
  undo.undo_to(mark);
  memory.heap.forget_changes();
  threads.take_changed();
  if (!execution.halt()) return;
  execution.set_halt(std::nullopt);
  ctlpool_shadow_slots = {}; // the run may have halted in the middle of a call
}

bool Machine::step(Transition& transition) {
  execution.begin_step(transition.choices);
  observation.begin_step();
  memory.heap.begin_step();
  memory.accesses.begin_step();
  atomics.begin_step(transition.is_early);
  stale.begin_step(transition);
  spurious.begin_step(transition.thread);
  lifecycle.begin_step();

  give_turn(transition.thread);
  // What a new thread does before its first operation commutes with everything.
  ThreadSet& unstarted = lifecycle.unstarted();
  while (!unstarted.empty() && !threads.have_all_ended() && !execution.halt() &&
         !execution.mode().unreduced) {
    const int slot = unstarted.first();
    unstarted.remove(slot);
    give_turn(slot);
  }
  return !execution.halt();
}

void Machine::give_turn(int slot) {
  execution.begin_turn(slot);
  memory.clocks.begin_turn(slot);
  memory.heap.publish();
  if (threads[slot].inside_opaque_code) memory.heap.before_unseen_writes();
  threads.resume(slot);
}

} // namespace ctlpool::engine::cached
