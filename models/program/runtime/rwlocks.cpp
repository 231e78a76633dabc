// pthread_rwlock_t, and the C++ shared mutexes that are built on it.

#include <pthread.h>

#include <cstddef>

#include "program/runtime/deadlines.hpp"
#include "program/runtime/holds.hpp"
#include "program/runtime/life.hpp"
#include "program/runtime/ordering.hpp"

using namespace ctlpool::runtime;

namespace {

/// The kind that include/shared_mutex gives to its mutexes.
constexpr unsigned cpp_kind = 0x100;

// The halves of the state count who keeps readers out, and who keeps writers out.
constexpr Half bars_readers = Half::low;
constexpr Half bars_writers = Half::high;
constexpr std::uint64_t one_reader = in_half(bars_writers, 1);
constexpr std::uint64_t one_waiting_writer = in_half(bars_readers, 1);
constexpr std::uint64_t one_writer = one_reader + one_waiting_writer;

enum class Role : bool { reader, writer };

struct SharedHold : Hold {
  Role role;
};

/// With the kind where glibc's initialisers put it.
struct SharedLock {
  std::uint64_t state;   // every unlock releases on it, and writers acquire
  std::uint64_t written; // only writers release on it, so that readers do not order each other
  AnchoredLife life;
  alignas(8) std::byte unused[24]; // NOLINT(*-c-arrays)
  unsigned kind;

  [[nodiscard]] bool is_cpp() const { return kind == cpp_kind; }

  /// glibc lets readers pass a waiting writer under every other kind. C++ leaves that open, and
  /// this covers both: a writer that readers pass is like one that has not come yet.
  [[nodiscard]] bool prefers_writers() const {
    return is_cpp() || kind == PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP;
  }

  /// What a writer adds to the state while it waits.
  [[nodiscard]] std::uint64_t waiting_share(Role role) const {
    return role == Role::writer && prefers_writers() ? one_waiting_writer : 0;
  }

  [[nodiscard]] Holds& holds() const { return is_cpp() ? cpp_holds : posix_holds; }

  void require_alive() const {
    if (is_cpp()) life.require_unless_zero("a read-write lock");
    else life.require_unless_static("a read-write lock");
  }

  void require_may_lock() const {
    require_alive();
    if (is_cpp() && holds().find(this) != nullptr)
      ctlpool_misused("a thread locks a C++ shared mutex that it holds already");
  }

  /// `share` is what the thread has added to the state so far.
  bool enter(Role role, std::uint64_t share, Reveals reveals) {
    const bool writes = role == Role::writer;
    const std::uint64_t rest = (writes ? one_writer : one_reader) - share;
    for (std::uint64_t seen = share; !compare_exchange(
             &state, seen, seen + rest, writes ? Order::acquire : Order::relaxed, reveals);) {
      if (half_of(writes ? bars_writers : bars_readers, seen) != 0) return false;
    }
    if (!writes) load_acquire(&written);
    holds().add(*new_unowned<SharedHold>({{}, role}), this);
    return true;
  }

  std::uint64_t start_waiting(Role role) {
    const std::uint64_t share = waiting_share(role);
    if (share != 0) fetch_add(&state, share, Order::relaxed);
    return share;
  }

  void lock(Role role) {
    const std::uint64_t share = start_waiting(role);
    do await(&state, role == Role::writer ? bars_writers : bars_readers, 0);
    while (!enter(role, share, Reveals::nothing));
  }

  bool wait_briefly(Role role) {
    const std::uint64_t share = start_waiting(role);
    if (enter(role, share, Reveals::outcome)) return true;
    if (share != 0) fetch_add(&state, -share, Order::relaxed);
    return false;
  }

  [[nodiscard]] bool fails_spuriously() const {
    return is_cpp() && ctlpool_sched_fails_spuriously();
  }

  [[nodiscard]] SharedHold& own_hold() const {
    require_alive();
    Hold* const hold = holds().find(this);
    if (hold == nullptr) ctlpool_misused("a thread unlocks a lock that it does not hold");
    return *static_cast<SharedHold*>(hold);
  }
};
static_assert(sizeof(SharedLock) <= sizeof(pthread_rwlock_t));
static_assert(offsetof(SharedLock, kind) == offsetof(pthread_rwlock_t, __data.__flags));

int lock_as(Role role, SharedLock* lock) {
  lock->require_may_lock();
  lock->lock(role);
  return 0;
}

int try_as(Role role, SharedLock* lock) {
  lock->require_may_lock();
  return !lock->fails_spuriously() && lock->enter(role, 0, Reveals::outcome) ? 0 : EBUSY;
}

int lock_until(Role role, SharedLock* lock, clockid_t clock, const timespec* deadline) {
  lock->require_may_lock();
  if (!can_time_a_wait(clock)) return EINVAL;
  return acquire_until(
      clock, deadline, lock->is_cpp() ? Validates::never : Validates::at_any_time,
      [=] { return !lock->fails_spuriously() && lock->wait_briefly(role); },
      [=] { lock->lock(role); });
}

} // namespace

extern "C" {

int model_pthread_rwlockattr_init(Attributes* kind) {
  return kind->init(PTHREAD_RWLOCK_DEFAULT_NP);
}
int model_pthread_rwlockattr_destroy(Attributes* kind) { return kind->destroy(); }
int model_pthread_rwlockattr_setkind_np(Attributes* kind, int wanted) {
  return kind->set(wanted, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
}
int model_pthread_rwlockattr_getkind_np(const Attributes* kind, int* found) {
  return kind->get(found);
}
int model_pthread_rwlockattr_setpshared(Attributes* kind, int shared) {
  return kind->ignore(shared, PTHREAD_PROCESS_SHARED);
}

int model_pthread_rwlock_init(SharedLock* lock, const Attributes* kind) {
  lock->life.begin("a read-write lock");
  lock->state = lock->written = 0;
  lock->kind = Attributes::setting_of(kind, PTHREAD_RWLOCK_DEFAULT_NP);
  return 0;
}

int model_pthread_rwlock_destroy(SharedLock* lock) {
  lock->require_alive();
  if (fetch_add(&lock->state, 0, Order::relaxed) != 0)
    ctlpool_misused("a read-write lock is destroyed while it is locked");
  lock->life.end();
  return 0;
}

int model_pthread_rwlock_rdlock(SharedLock* lock) { return lock_as(Role::reader, lock); }
int model_pthread_rwlock_wrlock(SharedLock* lock) { return lock_as(Role::writer, lock); }
int model_pthread_rwlock_tryrdlock(SharedLock* lock) { return try_as(Role::reader, lock); }
int model_pthread_rwlock_trywrlock(SharedLock* lock) { return try_as(Role::writer, lock); }

int model_pthread_rwlock_timedrdlock(SharedLock* lock, const timespec* deadline) {
  return lock_until(Role::reader, lock, CLOCK_REALTIME, deadline);
}
int model_pthread_rwlock_timedwrlock(SharedLock* lock, const timespec* deadline) {
  return lock_until(Role::writer, lock, CLOCK_REALTIME, deadline);
}
int model_pthread_rwlock_clockrdlock(SharedLock* lock, clockid_t clock, const timespec* deadline) {
  return lock_until(Role::reader, lock, clock, deadline);
}
int model_pthread_rwlock_clockwrlock(SharedLock* lock, clockid_t clock, const timespec* deadline) {
  return lock_until(Role::writer, lock, clock, deadline);
}

int model_pthread_rwlock_unlock(SharedLock* lock) {
  const bool writes = lock->own_hold().role == Role::writer;
  delete static_cast<SharedHold*>(lock->holds().remove(lock));
  if (writes) store_release(&lock->written, 0);
  fetch_add(&lock->state, writes ? -one_writer : -one_reader, Order::release);
  return 0;
}

/// For include/shared_mutex, since libstdc++ makes one call of unlock() and unlock_shared().
void ctlpool_require_held(const void* lock, bool exclusively) noexcept {
  if ((static_cast<const SharedLock*>(lock)->own_hold().role == Role::writer) != exclusively)
    ctlpool_misused(exclusively ? "unlock() is called on a mutex that is held shared"
                                : "unlock_shared() is called on a mutex that is held exclusively");
}
}
