#include <pthread.h>

#include "program/runtime/holds.hpp"
#include "program/runtime/life.hpp"
#include "program/runtime/ordering.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

/// A pthread_spinlock_t is too small for the engine's mutex.
struct SpinLock {
  std::uint16_t is_locked;
  Life life;

  void require_alive() const { life.require("a spin lock"); }

  bool take(Reveals reveals) {
    std::uint16_t seen = 0;
    if (!compare_exchange(&is_locked, seen, 1, Order::acquire, reveals)) return false;
    posix_holds.add(*new_unowned<Hold>({}), this);
    return true;
  }
};
static_assert(sizeof(SpinLock) <= sizeof(pthread_spinlock_t));

} // namespace

extern "C" {

int model_pthread_spin_init(SpinLock* lock, int /*shared*/) {
  if (posix_holds.find(lock) != nullptr)
    ctlpool_misused("a spin lock is initialised again while it is locked");
  lock->is_locked = 0;
  lock->life.begin();
  return 0;
}

int model_pthread_spin_destroy(SpinLock* lock) {
  lock->require_alive();
  if (fetch_add(&lock->is_locked, 0, Order::relaxed) != 0)
    ctlpool_misused("a spin lock is destroyed while it is locked");
  lock->life.end();
  return 0;
}

int model_pthread_spin_trylock(SpinLock* lock) {
  lock->require_alive();
  return lock->take(Reveals::outcome) ? 0 : EBUSY;
}

int model_pthread_spin_lock(SpinLock* lock) {
  lock->require_alive();
  do ctlpool_sched_await(&lock->is_locked, sizeof lock->is_locked, 0);
  while (!lock->take(Reveals::nothing));
  return 0;
}

int model_pthread_spin_unlock(SpinLock* lock) {
  lock->require_alive();
  const Hold* const hold = posix_holds.remove(lock);
  if (hold == nullptr) ctlpool_misused("a thread unlocks a spin lock that it does not hold");
  delete hold;
  __atomic_store_n(&lock->is_locked, 0, __ATOMIC_SEQ_CST);
  return 0;
}
}
