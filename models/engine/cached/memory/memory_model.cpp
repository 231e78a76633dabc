#include "engine/cached/memory/memory_model.hpp"

namespace ctlpool::engine::cached {

void MemoryModel::learn(int thread, const VectorClock* released, MemoryOrder order) {
  if (released == nullptr) return;
  if (acquires(order)) clocks_.acquire(thread, *released);
  else clocks_.merge(fences_[thread].unacquired, *released);
}

ScOrder::Plan MemoryModel::plan(const Access& access) const {
  const VectorClock& released = histories.released_by(*access.history, *access.store);
  return sc_order.plan(access.thread, *access.history, *access.store,
                       access.reads && acquires(access.order) ? &released : nullptr,
                       access.order == MemoryOrder::seq_cst, access.writes);
}

bool MemoryModel::is_news(const Access& access) const {
  const VectorClock* released = races_.find_released(access.atomic);
  if (const History* const history = access.history) {
    if (access.store != history->oldest &&
        !histories.is_seen_by(*access.store, clocks_.of(access.thread)))
      return true;
    released = &histories.released_by(*history, *access.store);
  }
  return acquires(access.order) && released != nullptr && !clocks_.knows(access.thread, *released);
}

Store* MemoryModel::read(const Access& access, bool newest_is_undefined) {
  if (access.history != nullptr) [[unlikely]]
    return keep(access, newest_is_undefined);
  if (access.reads) learn(access.thread, races_.find_released(access.atomic), access.order);
  return nullptr;
}

Store* MemoryModel::keep(const Access& access, bool newest_is_undefined) {
  const int thread = access.thread;
  History& history = *access.history;
  Store& older = *access.store;
  const std::optional<ScOrder::Plan> in_sc_order =
      follows_sc_order && access.is_in_sc_order ? std::optional(plan(access)) : std::nullopt;
  if (access.reads) learn(thread, &histories.released_by(history, older), access.order);
  const Time time = clocks_.tick(thread);
  Store& store = access.writes ? histories.insert(history, older, newest_is_undefined) : older;
  histories.note_seen(store, thread, time);
  if (access.writes) {
    store.writer = thread;
    store.time = time;
    store.order = access.order;
    store.is_update = access.reads;
    store.is_in_sc_order = in_sc_order && in_sc_order->is_seq_cst;
    store.past = {older.past.up_to_reads, older.past.up_to_reads, older.past.sc_accesses};
  }
  if (in_sc_order) sc_order.add_access(thread, time, *in_sc_order, history, store, access.writes);
  return access.writes ? &store : nullptr;
}

void MemoryModel::write(const Access& access, Store* made, Word value) {
  const bool is_newest = made == nullptr || made->newer == nullptr;
  VectorClock& released = is_newest ? races_.released_to(access.atomic) : made->released;
  // Unlike an update, a store ends the release sequences before it.
  if (!access.reads) clocks_.clear(released);
  else if (!is_newest) released = made->older->released;
  if (releases(access.order)) clocks_.release(access.thread, released);
  else clocks_.merge(released, fences_[access.thread].released);
  write_bytes(is_newest ? access.atomic : address_of(&made->value), access.size, value);
}

void MemoryModel::fence(int thread, MemoryOrder order) {
  begin_event(thread, 0);
  if (acquires(order)) clocks_.acquire(thread, fences_[thread].unacquired);
  if (order == MemoryOrder::seq_cst && follows_sc_order) sc_order.add_fence(thread);
  if (releases(order)) clocks_.merge(fences_[thread].released, clocks_.of(thread));
}

void MemoryModel::acquire(int thread, Address object) {
  begin_event(thread, 0);
  learn(thread, races_.find_released(object), MemoryOrder::acquire);
}

void MemoryModel::release(int thread, Address object) {
  begin_event(thread, 0);
  clocks_.release(thread, races_.released_to(object));
}

void MemoryModel::fork(int parent, int child) {
  begin_event(parent, 0);
  clocks_.fork(parent, child);
  clocks_.clear(fences_[child].unacquired);
  clocks_.clear(fences_[child].released);
}

} // namespace ctlpool::engine::cached
