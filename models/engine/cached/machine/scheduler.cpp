#include "engine/cached/machine/scheduler.hpp"

#include "engine/faults.hpp"

namespace ctlpool::engine::cached {

Readiness Scheduler::readiness_to_wake(const Thread& waiter) const {
  const Wait& wait = waiter.pending.as<Wait>();
  if (wait.mutex != 0 && !Mutexes::is_free(wait.mutex)) return Readiness::blocked;
  const std::uint8_t reasons = Conditions::own_reasons_to_wake(wait);
  if (waiter.wake_reasons != 0 || (reasons & woken_by_flag) != 0) return Readiness::ready;
  if (reasons != 0) return program_.time_outs_are_progress ? Readiness::ready : Readiness::possible;
  return spurious_.can_happen() && wait.may_end_spuriously ? Readiness::possible
                                                           : Readiness::blocked;
}

Readiness Scheduler::readiness(int slot) const {
  const Pending& pending = threads_[slot].pending;
  const auto ready_if = [](bool condition) {
    return condition ? Readiness::ready : Readiness::blocked;
  };
  // A thread whose object has been freed runs on, into the error.
  const auto is_freed = [this](Address object) {
    return in_heap(object) && memory_.heap.find(object)->live == 0;
  };
  switch (pending.operation) {
  case Operation::lock: {
    const auto& use = pending.as<MutexUse>();
    return ready_if(Mutexes::can_take(slot, use) || is_freed(use.mutex));
  }
  case Operation::await: {
    const auto& test = pending.as<ValueTest>();
    return ready_if(test.holds() || is_freed(test.atomic));
  }
  case Operation::wake: return readiness_to_wake(threads_[slot]);
  case Operation::join: {
    const Address group = pending.as<Join>().group;
    return ready_if(group != 0 ? threads_.members_of(group).empty() : threads_.is_only(slot));
  }
  case Operation::rest: return Readiness::blocked;
  default: return Readiness::ready;
  }
}

ThreadSet Scheduler::runnable() {
  ThreadSet threads;
  bool makes_progress = false;
  for (const int slot : threads_.alive()) {
    const Readiness state = readiness(slot);
    if (state != Readiness::blocked) threads.add(slot);
    makes_progress |= state == Readiness::ready;
  }
  if (makes_progress || threads_.alive().empty()) return threads;
  for (const int slot : threads_.alive()) {
    if (threads_[slot].pending.operation != Operation::rest) continue;
    threads.add(slot);
    return threads;
  }
  Fault fault = judge_hang(observer_);
  fault.parties = waiting_threads();
  execution_.set_halt(Halt{.fault = std::move(fault)});
  return {};
}

std::vector<Party> Scheduler::waiting_threads() const {
  std::vector<Party> parties;
  for (const int slot : threads_.alive()) {
    const Pending& pending = threads_[slot].pending;
    if (pending.operation == Operation::rest || readiness(slot) == Readiness::ready) continue;
    const bool relocks = pending.operation == Operation::wake && threads_[slot].wake_reasons != 0;
    Party party{.thread = slot,
                .doing = waiting_in(relocks ? Operation::lock : pending.operation),
                .stack = execution_.tracing().stopped_at(slot)};
    if (relocks) party.holder = Mutexes::holder_of(pending.as<Wait>().mutex);
    if (pending.operation == Operation::lock)
      party.holder = Mutexes::holder_of(pending.as<MutexUse>().mutex);
    parties.push_back(std::move(party));
  }
  return parties;
}

} // namespace ctlpool::engine::cached
