#include "engine/cached/machine/mutexes.hpp"

namespace ctlpool::engine::cached {

Mover Mutexes::mover_for_taking() const {
  return assumptions_.holds(Assumption::locks_are_never_tried) ? Mover::right
                                                               : Mover::neither_and_first;
}

Mover Mutexes::mover_for_giving_up() const {
  return assumptions_.holds(Assumption::locks_are_never_tried) ? Mover::left : Mover::neither;
}

Lockset Mutexes::bit_of(Address mutex) {
  const bool is_fixed = in_heap(mutex) && memory_.heap.find(mutex)->kind == BlockKind::fixed;
  return is_fixed ? assumptions_.bit_of_lock(mutex) : 0;
}

void Mutexes::take(Address mutex) {
  Accesses& accesses = memory_.accesses;
  accesses.note_reading(mutex, word_size);
  accesses.before_write(accesses.require_alive(mutex, word_size), mutex, word_size);
  if (!is_free(mutex)) {
    --*at(mutex);
    return;
  }
  *at(mutex) = stack_top(threads_.current());
  memory_.model.acquire(threads_.current(), mutex);
  threads_.self().lockset |= bit_of(mutex);
  ++threads_.self().locks_held;
}

void Mutexes::give_up(Address mutex) {
  Accesses& accesses = memory_.accesses;
  accesses.before_write(accesses.require_alive(mutex, word_size), mutex, word_size);
  if (holder_of(mutex) != threads_.current())
    execution_.fail(FaultKind::crash, "a thread unlocks a mutex that it does not hold");
  if (++*at(mutex) <= stack_top(threads_.current())) return;
  *at(mutex) = 0;
  memory_.release(threads_.current(), mutex);
  threads_.self().lockset &= static_cast<Lockset>(~bit_of(mutex));
  --threads_.self().locks_held;
}

void Mutexes::lock(const MutexUse& use) {
  if (execution_.is_peeking()) return execution_.skip_in_peek();
  memory_.accesses.require_alive(use.mutex, word_size);
  const bool reenters = use.is_recursive && holder_of(use.mutex) == threads_.current();
  if (!can_take(threads_.current(), use)) note_contention(use.mutex);
  const bool is_uncontended = memory_.accesses.is_uncontended(use.mutex);
  const bool commutes = reenters || (is_uncontended && is_free(use.mutex));
  execution_.begin(commutes ? Mover::both : mover_for_taking(), Operation::lock, use);
  if (is_uncontended) memory_.accesses.check_for_contention(use.mutex);
  take(use.mutex);
  execution_.finish(Operation::lock, use.mutex);
}

bool Mutexes::try_lock(const MutexUse& use, bool may_fail_anyway) {
  if (execution_.is_peeking()) return true;
  note_contention(use.mutex);
  assumptions_.refute(Assumption::locks_are_never_tried);
  execution_.begin(Mover::neither, Operation::try_lock, use);
  memory_.accesses.require_alive(use.mutex, word_size);
  const bool succeeds = can_take(threads_.current(), use);
  if (succeeds) take(use.mutex);
  // A failure tells of the holder's past, and orders nothing.
  else if (!may_fail_anyway) memory_.note_unordered_communication();
  execution_.finish(Operation::try_lock, use.mutex, succeeds ? 0 : 1, 1);
  return succeeds;
}

void Mutexes::unlock(Address mutex) {
  if (execution_.is_peeking()) return;
  memory_.accesses.require_alive(mutex, word_size);
  memory_.accesses.use_in_passing(mutex, word_size);
  const bool is_last = *at(mutex) == stack_top(threads_.current());
  const bool is_uncontended = memory_.accesses.is_uncontended(mutex);
  execution_.begin(is_last && !is_uncontended ? mover_for_giving_up() : Mover::both,
                   Operation::unlock, MutexUse{mutex});
  if (is_uncontended) memory_.accesses.check_for_contention(mutex);
  give_up(mutex);
  execution_.finish(Operation::unlock, mutex);
}

} // namespace ctlpool::engine::cached
