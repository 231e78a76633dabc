#include <pthread.h>
#include <semaphore.h>

#include <cerrno>
#include <cstddef>

#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

/// pthread_mutex_t, with the kind where glibc's initialisers put it.
struct Mutex {
  std::uint64_t engines;
  pthread_t owner; // kept only for the kind that checks errors
  int kind;
};
static_assert(offsetof(Mutex, kind) == offsetof(pthread_mutex_t, __data.__kind));

// Every operation reads a field of its mutex or condition first. So the end of the object's life
// is a race unless it is ordered after all of them.
struct Condition {
  volatile char alive;
};

bool is_ours(Mutex* mutex) {
  return __atomic_load_n(&mutex->owner, __ATOMIC_SEQ_CST) == pthread_self();
}

void set_owner(Mutex* mutex, int kind, pthread_t owner) {
  if (kind == PTHREAD_MUTEX_ERRORCHECK) __atomic_store_n(&mutex->owner, owner, __ATOMIC_SEQ_CST);
}

/// A lock and a condition, from which the other primitives are built.
class Monitor {
public:
  /// Runs `change` under the lock until it returns true. False if the deadline comes first.
  template <class Change> bool when(const timespec* deadline, Change change) {
    ctlpool_sched_lock(&mutex_, false);
    bool done = change();
    while (!done && wait_until(this, &mutex_, deadline)) done = change();
    ctlpool_sched_unlock(&mutex_);
    return done;
  }

  template <class Change> bool attempt(Change change) {
    ctlpool_sched_lock(&mutex_, false);
    const bool done = change();
    ctlpool_sched_unlock(&mutex_);
    return done;
  }

  template <class Change> void announce(Change change) {
    attempt([&] {
      change();
      notify_all();
      return true;
    });
  }

  void notify_all() { ctlpool_sched_notify(this, true); }

private:
  std::uint64_t mutex_ = 0;
};

struct Semaphore : Monitor {
  unsigned count;

  auto taking() {
    return [this] { return count > 0 && (--count, true); };
  }
};
static_assert(sizeof(Semaphore) <= sizeof(sem_t));

/// Readers go first, as in glibc.
struct SharedLock : Monitor {
  unsigned readers;
  pthread_t writer;

  auto reading() {
    return [this] { return writer == 0 && (++readers, true); };
  }
  auto writing() {
    return [this] { return writer == 0 && readers == 0 && (writer = pthread_self(), true); };
  }
};
static_assert(sizeof(SharedLock) <= sizeof(pthread_rwlock_t));

struct Barrier : Monitor {
  unsigned size;
  unsigned arrived;
  bool phase;
};
static_assert(sizeof(Barrier) <= sizeof(pthread_barrier_t));

/// One byte that lets one thread at a time try to initialise something, until one succeeds.
class Once {
public:
  bool enter() {
    for (;;) {
      std::uint8_t seen = idle;
      if (__atomic_compare_exchange_n(&state_, &seen, running, false, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST))
        return true;
      if (seen == done) return false;
      ctlpool_sched_sleep_on(&state_, 1, running, false);
    }
  }

  void leave(bool succeeded) {
    __atomic_store_n(&state_, succeeded ? done : idle, __ATOMIC_SEQ_CST);
    ctlpool_sched_wake_sleepers(&state_, true);
  }

private:
  static constexpr std::uint8_t idle = 0;
  static constexpr std::uint8_t running = 1;
  static constexpr std::uint8_t done = 2;
  std::uint8_t state_;
};

/// The guard of a local static. The compiler's own test of the first byte never succeeds.
struct Guard {
  std::uint8_t shortcut;
  Once once;
};

int unless_timed_out(bool succeeded) { return succeeded ? 0 : ETIMEDOUT; }

} // namespace

extern "C" {

int model_pthread_mutexattr_init(int* kind) { return *kind = PTHREAD_MUTEX_DEFAULT; }
int model_pthread_mutexattr_destroy(int* /*kind*/) { return 0; }
int model_pthread_mutexattr_settype(int* kind, int wanted) {
  *kind = wanted;
  return 0;
}

int model_pthread_mutex_init(Mutex* mutex, const int* kind) {
  *mutex = {0, 0, kind != nullptr ? *kind : PTHREAD_MUTEX_DEFAULT};
  return 0;
}
int model_pthread_mutex_destroy(Mutex* mutex) {
  ctlpool_write(&mutex->kind, sizeof mutex->kind);
  return mutex->engines != 0 ? EBUSY : 0;
}
int model_pthread_mutex_lock(Mutex* mutex) {
  const int kind = mutex->kind;
  if (kind == PTHREAD_MUTEX_ERRORCHECK && is_ours(mutex)) return EDEADLK;
  ctlpool_sched_lock(mutex, kind == PTHREAD_MUTEX_RECURSIVE);
  set_owner(mutex, kind, pthread_self());
  return 0;
}
int model_pthread_mutex_trylock(Mutex* mutex) {
  const int kind = mutex->kind;
  if (!ctlpool_sched_try_lock(mutex, kind == PTHREAD_MUTEX_RECURSIVE)) return EBUSY;
  set_owner(mutex, kind, pthread_self());
  return 0;
}
int model_pthread_mutex_unlock(Mutex* mutex) {
  const int kind = mutex->kind;
  if (kind == PTHREAD_MUTEX_ERRORCHECK && !is_ours(mutex)) return EPERM;
  set_owner(mutex, kind, 0);
  ctlpool_sched_unlock(mutex);
  return 0;
}
/// To get the lock after a while is the same as to come later.
int model_pthread_mutex_timedlock(Mutex* mutex, const timespec* deadline) {
  if (!may_expire(deadline)) return model_pthread_mutex_lock(mutex);
  if (model_pthread_mutex_trylock(mutex) == 0) return 0;
  pass_time();
  return ETIMEDOUT;
}
int model_pthread_mutex_clocklock(Mutex* mutex, clockid_t /*clock*/, const timespec* deadline) {
  return model_pthread_mutex_timedlock(mutex, deadline);
}

// A pthread_spinlock_t is too small for the engine's mutex.
int model_pthread_spin_init(int* lock, int /*shared*/) { return *lock = 0; }
int model_pthread_spin_destroy(int* /*lock*/) { return 0; }
int model_pthread_spin_trylock(int* lock) {
  int expected = 0;
  return __atomic_compare_exchange_n(lock, &expected, 1, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)
             ? 0
             : EBUSY;
}
int model_pthread_spin_lock(int* lock) {
  do ctlpool_sched_await(lock, sizeof *lock, 0);
  while (model_pthread_spin_trylock(lock) != 0);
  return 0;
}
int model_pthread_spin_unlock(int* lock) {
  __atomic_store_n(lock, 0, __ATOMIC_SEQ_CST);
  return 0;
}

// All clocks are one, so a condition's attributes do not matter.
int model_pthread_condattr_init(void* /*attributes*/) { return 0; }
int model_pthread_condattr_destroy(void* /*attributes*/) { return 0; }
int model_pthread_condattr_setclock(void* /*attributes*/, clockid_t /*clock*/) { return 0; }

int model_pthread_cond_init(Condition* condition, const void* /*attributes*/) {
  condition->alive = 0;
  return 0;
}
int model_pthread_cond_destroy(Condition* condition) {
  return model_pthread_cond_init(condition, nullptr);
}
int model_pthread_cond_signal(Condition* condition) {
  static_cast<void>(condition->alive);
  ctlpool_sched_notify(condition, false);
  return 0;
}
int model_pthread_cond_broadcast(Condition* condition) {
  static_cast<void>(condition->alive);
  ctlpool_sched_notify(condition, true);
  return 0;
}
int model_pthread_cond_timedwait(Condition* condition, Mutex* mutex, const timespec* deadline) {
  static_cast<void>(condition->alive);
  const int kind = mutex->kind;
  const bool was_woken = wait_until(condition, mutex, deadline);
  set_owner(mutex, kind, pthread_self());
  return unless_timed_out(was_woken);
}
int model_pthread_cond_clockwait(Condition* condition, Mutex* mutex, clockid_t /*clock*/,
                                 const timespec* deadline) {
  return model_pthread_cond_timedwait(condition, mutex, deadline);
}
int model_pthread_cond_wait(Condition* condition, Mutex* mutex) {
  return model_pthread_cond_timedwait(condition, mutex, nullptr);
}

int model_pthread_rwlock_init(SharedLock* lock, const void* /*attributes*/) {
  *lock = {};
  return 0;
}
int model_pthread_rwlock_destroy(SharedLock* lock) {
  return model_pthread_rwlock_init(lock, nullptr);
}
int model_pthread_rwlock_timedrdlock(SharedLock* lock, const timespec* deadline) {
  return unless_timed_out(lock->when(deadline, lock->reading()));
}
int model_pthread_rwlock_timedwrlock(SharedLock* lock, const timespec* deadline) {
  return unless_timed_out(lock->when(deadline, lock->writing()));
}
int model_pthread_rwlock_clockrdlock(SharedLock* lock, clockid_t /*clock*/, const timespec* time) {
  return model_pthread_rwlock_timedrdlock(lock, time);
}
int model_pthread_rwlock_clockwrlock(SharedLock* lock, clockid_t /*clock*/, const timespec* time) {
  return model_pthread_rwlock_timedwrlock(lock, time);
}
int model_pthread_rwlock_rdlock(SharedLock* lock) {
  return model_pthread_rwlock_timedrdlock(lock, nullptr);
}
int model_pthread_rwlock_wrlock(SharedLock* lock) {
  return model_pthread_rwlock_timedwrlock(lock, nullptr);
}
int model_pthread_rwlock_tryrdlock(SharedLock* lock) {
  return lock->attempt(lock->reading()) ? 0 : EBUSY;
}
int model_pthread_rwlock_trywrlock(SharedLock* lock) {
  return lock->attempt(lock->writing()) ? 0 : EBUSY;
}
int model_pthread_rwlock_unlock(SharedLock* lock) {
  lock->announce([lock] {
    if (lock->writer == pthread_self()) lock->writer = 0;
    else if (lock->readers-- == 0) ctlpool_misused("a thread unlocks a lock that it does not hold");
  });
  return 0;
}

int model_sem_init(Semaphore* semaphore, int /*shared*/, unsigned count) {
  *semaphore = {{}, count};
  return 0;
}
int model_sem_destroy(Semaphore* semaphore) { return model_sem_init(semaphore, 0, 0); }
int model_sem_timedwait(Semaphore* semaphore, const timespec* deadline) {
  return semaphore->when(deadline, semaphore->taking()) ? 0 : fail_with(ETIMEDOUT);
}
int model_sem_clockwait(Semaphore* semaphore, clockid_t /*clock*/, const timespec* deadline) {
  return model_sem_timedwait(semaphore, deadline);
}
int model_sem_wait(Semaphore* semaphore) { return model_sem_timedwait(semaphore, nullptr); }
int model_sem_trywait(Semaphore* semaphore) {
  return semaphore->attempt(semaphore->taking()) ? 0 : fail_with(EAGAIN);
}
int model_sem_post(Semaphore* semaphore) {
  semaphore->announce([semaphore] { ++semaphore->count; });
  return 0;
}
int model_sem_getvalue(Semaphore* semaphore, unsigned* count) {
  semaphore->attempt([=] { return *count = semaphore->count, true; });
  return 0;
}

int model_pthread_barrier_init(Barrier* barrier, const void* /*attributes*/, unsigned size) {
  *barrier = {{}, size, 0, false};
  return size > 0 ? 0 : EINVAL;
}
int model_pthread_barrier_destroy(Barrier* /*barrier*/) { return 0; }
int model_pthread_barrier_wait(Barrier* barrier) {
  bool phase = false;
  const bool is_last = barrier->attempt([&] {
    phase = barrier->phase;
    if (++barrier->arrived < barrier->size) return false;
    barrier->arrived = 0;
    barrier->phase = !phase;
    barrier->notify_all();
    return true;
  });
  if (is_last) return PTHREAD_BARRIER_SERIAL_THREAD;
  barrier->when(nullptr, [&] { return barrier->phase != phase; });
  return 0;
}

int model_pthread_once(Once* once, void (*initialise)()) {
  if (!once->enter()) return 0;
  try {
    initialise();
  } catch (...) {
    once->leave(false);
    throw;
  }
  once->leave(true);
  return 0;
}

int model___cxa_guard_acquire(Guard* guard) { return guard->once.enter() ? 1 : 0; }
void model___cxa_guard_release(Guard* guard) { guard->once.leave(true); }
void model___cxa_guard_abort(Guard* guard) { guard->once.leave(false); }
}
