#include "engine/cached/machine/visitors.hpp"

namespace ctlpool::engine::cached {

void Visitors::add(Visits& visits, int change) {
  const Address count = address_of(&visits.under_way);
  Accesses& accesses = memory_.accesses;
  accesses.note_reading(count, word_size);
  accesses.before_write(accesses.require_alive(count, word_size), count, word_size);
  visits.under_way += change;
}

void Visitors::begin(Visits& visits) {
  if (execution_.is_peeking()) return;
  memory_.accesses.access(address_of(&visits.door), word_size, Accesses::Use::unused_read);
  add(visits, 1);
}

void Visitors::end(Visits& visits) {
  if (execution_.is_peeking()) return;
  const Address count = address_of(&visits.under_way);
  execution_.begin(Mover::left, Operation::unlock, MutexUse{count});
  add(visits, -1);
  memory_.release(threads_.current(), count);
  execution_.finish(Operation::unlock, count);
}

void Visitors::await(Visits& visits) {
  const Address count = address_of(&visits.under_way);
  memory_.accesses.access(address_of(&visits.door), word_size, Accesses::Use::write);
  execution_.begin(Mover::neither_and_first, Operation::await, ValueTest{count, 0, word_size});
  memory_.accesses.require_alive(count, word_size);
  memory_.model.acquire(threads_.current(), count);
  execution_.finish(Operation::await, count);
}

} // namespace ctlpool::engine::cached
