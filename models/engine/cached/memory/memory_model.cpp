#include "engine/cached/memory/memory_model.hpp"

namespace ctlpool::engine::cached {

void MemoryModel::read(int thread, Address object, MemoryOrder order) {
  const VectorClock* const released = races_.find_released(object);
  if (released == nullptr) return;
  if (acquires(order)) clocks_.acquire(thread, *released);
  else clocks_.merge(fences_[thread].unacquired, *released);
}

void MemoryModel::write(int thread, Address object, MemoryOrder order) {
  if (releases(order)) clocks_.release(thread, races_.released_to(object));
  else clocks_.merge(races_.released_to(object), fences_[thread].released);
}

Word MemoryModel::load(int thread, Address atomic, std::size_t size, MemoryOrder order) {
  read(thread, atomic, order);
  return latest(atomic, size);
}

void MemoryModel::store(int thread, Address atomic, std::size_t size, Word value,
                        MemoryOrder order) {
  // Unlike an update, a store ends the release sequences before it.
  if (VectorClock* const released = races_.find_released(atomic)) clocks_.clear(*released);
  write_bytes(atomic, size, value);
  write(thread, atomic, order);
}

void MemoryModel::update(int thread, Address atomic, std::size_t size, Word value,
                         MemoryOrder order) {
  read(thread, atomic, order);
  write_bytes(atomic, size, value);
  write(thread, atomic, order);
}

void MemoryModel::fence(int thread, MemoryOrder order) {
  if (acquires(order)) clocks_.acquire(thread, fences_[thread].unacquired);
  if (releases(order)) clocks_.merge(fences_[thread].released, clocks_.of(thread));
}

void MemoryModel::fork(int parent, int child) {
  clocks_.fork(parent, child);
  clocks_.clear(fences_[child].unacquired);
  clocks_.clear(fences_[child].released);
}

} // namespace ctlpool::engine::cached
