#include "program/runtime/deadlines.hpp"
#include "program/runtime/mutex.hpp"

using namespace ctlpool::runtime;

namespace {

/// Whether this thread holds the mutex already, and may not take it again.
bool relocks(const Mutex& mutex) {
  mutex.require_alive();
  return mutex.kind != PTHREAD_MUTEX_RECURSIVE && mutex.is_known_to_be_ours();
}

void lock(Mutex& mutex) {
  ctlpool_sched_lock(&mutex, mutex.kind == PTHREAD_MUTEX_RECURSIVE);
  mutex.note_taken();
}

bool try_lock(Mutex& mutex, bool may_fail_spuriously) {
  const bool is_recursive = mutex.kind == PTHREAD_MUTEX_RECURSIVE;
  if (may_fail_spuriously
          ? ctlpool_sched_fails_spuriously() || !ctlpool_sched_try_lock_weakly(&mutex, is_recursive)
          : !ctlpool_sched_try_lock(&mutex, is_recursive))
    return false;
  mutex.note_taken();
  return true;
}

/// A try or a timed lock would only fail in the engine, so it would not show as a deadlock.
void forbid_retry(const Mutex& mutex) {
  if (relocks(mutex) && mutex.standard == Standard::cpp)
    ctlpool_misused("a thread tries to lock a C++ mutex that it holds already");
}

bool checks_and_relocks(const Mutex& mutex) {
  return relocks(mutex) && mutex.kind == PTHREAD_MUTEX_ERRORCHECK;
}

} // namespace

extern "C" {

int model_pthread_mutexattr_init(Attributes* kind) { return kind->init(PTHREAD_MUTEX_DEFAULT); }
int model_pthread_mutexattr_destroy(Attributes* kind) { return kind->destroy(); }
int model_pthread_mutexattr_settype(Attributes* kind, int wanted) {
  return kind->set(wanted, PTHREAD_MUTEX_ADAPTIVE_NP);
}
int model_pthread_mutexattr_gettype(const Attributes* kind, int* found) { return kind->get(found); }
int model_pthread_mutexattr_setpshared(Attributes* kind, int shared) {
  return kind->ignore(shared, PTHREAD_PROCESS_SHARED);
}

int model_pthread_mutex_init(Mutex* mutex, const Attributes* kind) {
  mutex->init(Attributes::setting_of(kind, PTHREAD_MUTEX_DEFAULT), Standard::posix);
  return 0;
}

int model_pthread_mutex_destroy(Mutex* mutex) {
  mutex->require_alive();
  if (mutex->engines != 0) ctlpool_misused("a mutex is destroyed while it is locked");
  if (mutex->waiters != 0)
    ctlpool_misused("a mutex is destroyed while a thread waits on a condition with it");
  mutex->life.end();
  return 0;
}

int model_pthread_mutex_lock(Mutex* mutex) {
  if (checks_and_relocks(*mutex)) return EDEADLK;
  lock(*mutex);
  return 0;
}

/// C and C++ let a try fail for no reason, and POSIX does not.
int model_pthread_mutex_trylock(Mutex* mutex) {
  forbid_retry(*mutex);
  return try_lock(*mutex, mutex->standard != Standard::posix) ? 0 : EBUSY;
}

int model_pthread_mutex_clocklock(Mutex* mutex, clockid_t clock, const timespec* deadline) {
  if (!can_time_a_wait(clock)) return EINVAL;
  forbid_retry(*mutex);
  if (checks_and_relocks(*mutex)) return EDEADLK;
  const bool is_cpp = mutex->standard == Standard::cpp;
  return acquire_until(
      clock, deadline, is_cpp ? Validates::never : Validates::if_blocked,
      [=] { return try_lock(*mutex, is_cpp); }, [=] { lock(*mutex); });
}

int model_pthread_mutex_timedlock(Mutex* mutex, const timespec* deadline) {
  return model_pthread_mutex_clocklock(mutex, CLOCK_REALTIME, deadline);
}

int model_pthread_mutex_unlock(Mutex* mutex) {
  mutex->require_alive();
  if (!mutex->note_giving_up()) return EPERM;
  ctlpool_sched_unlock(mutex);
  return 0;
}
}
