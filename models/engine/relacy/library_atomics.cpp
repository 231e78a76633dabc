#include "engine/relacy/library_atomics.hpp"

#include "engine/relacy/run.hpp"

namespace ctlpool::engine::relacy::library_atomic {
namespace {

bool acquires(std::memory_order order) {
  return order != std::memory_order_relaxed && order != std::memory_order_release;
}

bool releases(std::memory_order order) {
  return order == std::memory_order_release || order == std::memory_order_acq_rel ||
         order == std::memory_order_seq_cst;
}

/// Checks the access against the atomic's construction and end. Null if nothing is being watched.
rl::atomic_data* touch(Bytes atomic, Doing doing) {
  ShadowMemory* const memory = Runner::watched_memory();
  if (memory == nullptr) return nullptr;
  memory->access(atomic, doing);
  return &memory->atomic_at(atomic.begin);
}

} // namespace

// The load of a read-modify-write is the one that Relacy never makes stale.
void load(Bytes atomic, std::memory_order order) {
  rl::atomic_data* const data = touch(atomic, Doing::reads_atomically);
  if (data == nullptr) return;
  if (acquires(order)) running_thread().atomic_load_acquire_rmw(data);
  else running_thread().atomic_load_relaxed_rmw(data);
}

void store(Bytes atomic, std::memory_order order) {
  rl::atomic_data* const data = touch(atomic, Doing::writes_atomically);
  if (data == nullptr) return;
  if (releases(order)) running_thread().atomic_store_release(data);
  else running_thread().atomic_store_relaxed(data);
}

void update(Bytes atomic, std::memory_order order) {
  rl::atomic_data* const data = touch(atomic, Doing::writes_atomically);
  if (data == nullptr) return;
  bool aba = false;
  if (acquires(order) && releases(order)) running_thread().atomic_rmw_acq_rel(data, aba);
  else if (acquires(order)) running_thread().atomic_rmw_acquire(data, aba);
  else if (releases(order)) running_thread().atomic_rmw_release(data, aba);
  else running_thread().atomic_rmw_relaxed(data, aba);
}

void fence(std::memory_order order) {
  if (Runner::watched_memory() == nullptr) return;
  if (acquires(order)) rl::ctx().atomic_thread_fence_acquire();
  if (releases(order)) rl::ctx().atomic_thread_fence_release();
}

} // namespace ctlpool::engine::relacy::library_atomic
