// <threads.h>, on the pthread functions. Its types have the same layouts.

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>

#include "program/runtime/mutex.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

int status_of(int error) {
  if (error == EBUSY) return thrd_busy;
  if (error == ETIMEDOUT) return thrd_timedout;
  return error == 0 ? thrd_success : thrd_error;
}

void* as_result(int value) {
  return reinterpret_cast<void*>(std::intptr_t{value}); // NOLINT(performance-no-int-to-ptr)
}

struct Start {
  thrd_start_t body;
  void* argument;
};

void* run(void* owned) {
  const Start start = *static_cast<Start*>(owned);
  delete static_cast<Start*>(owned);
  return as_result(start.body(start.argument));
}

/// C has no static initialiser for either.
pthread_mutex_t* initialised(Mutex* mutex) {
  mutex->life.require("a mutex");
  return reinterpret_cast<pthread_mutex_t*>(mutex);
}

pthread_cond_t* initialised(Condition* condition) {
  condition->life.require("a condition variable");
  return reinterpret_cast<pthread_cond_t*>(condition);
}

} // namespace

extern "C" {

int model_thrd_create(pthread_t* id, thrd_start_t body, void* argument) {
  start_thread(id, run, new Start{body, argument});
  return thrd_success;
}
int model_thrd_join(pthread_t id, int* value) {
  void* result = nullptr;
  const int error = pthread_join(id, &result);
  if (value != nullptr && error == 0)
    *value = static_cast<int>(reinterpret_cast<std::intptr_t>(result));
  return status_of(error);
}
int model_thrd_detach(pthread_t id) { return status_of(pthread_detach(id)); }
pthread_t model_thrd_current() { return pthread_self(); }
int model_thrd_equal(pthread_t left, pthread_t right) { return pthread_equal(left, right); }
[[noreturn]] void model_thrd_exit(int value) { pthread_exit(as_result(value)); }
void model_thrd_yield() {}
int model_thrd_sleep(const timespec* time, timespec* left) {
  return clock_nanosleep(CLOCK_REALTIME, 0, time, left) == 0 ? 0 : -2; // -1 would be a signal
}
void model_call_once(pthread_once_t* once, void (*initialise)()) { pthread_once(once, initialise); }

int model_mtx_init(Mutex* mutex, int type) {
  if ((type & ~(mtx_recursive | mtx_timed)) != 0)
    ctlpool_misused("mtx_init is given no valid type");
  mutex->init((type & mtx_recursive) != 0 ? PTHREAD_MUTEX_RECURSIVE : PTHREAD_MUTEX_NORMAL,
              (type & mtx_timed) != 0 ? Standard::c11_timed : Standard::c11);
  return thrd_success;
}
void model_mtx_destroy(Mutex* mutex) { pthread_mutex_destroy(initialised(mutex)); }
int model_mtx_lock(Mutex* mutex) { return status_of(pthread_mutex_lock(initialised(mutex))); }
int model_mtx_trylock(Mutex* mutex) { return status_of(pthread_mutex_trylock(initialised(mutex))); }
int model_mtx_timedlock(Mutex* mutex, const timespec* deadline) {
  pthread_mutex_t* const posix = initialised(mutex);
  if (mutex->standard != Standard::c11_timed)
    ctlpool_misused("mtx_timedlock is called on a mutex that was made without mtx_timed");
  return status_of(pthread_mutex_timedlock(posix, deadline));
}
int model_mtx_unlock(Mutex* mutex) { return status_of(pthread_mutex_unlock(initialised(mutex))); }

int model_cnd_init(pthread_cond_t* condition) {
  return status_of(pthread_cond_init(condition, nullptr));
}
void model_cnd_destroy(Condition* condition) { pthread_cond_destroy(initialised(condition)); }
int model_cnd_signal(Condition* condition) {
  return status_of(pthread_cond_signal(initialised(condition)));
}
int model_cnd_broadcast(Condition* condition) {
  return status_of(pthread_cond_broadcast(initialised(condition)));
}
int model_cnd_wait(Condition* condition, Mutex* mutex) {
  return status_of(pthread_cond_wait(initialised(condition), initialised(mutex)));
}
int model_cnd_timedwait(Condition* condition, Mutex* mutex, const timespec* deadline) {
  return status_of(pthread_cond_timedwait(initialised(condition), initialised(mutex), deadline));
}

int model_tss_create(pthread_key_t* key, tss_dtor_t destroy) {
  return status_of(pthread_key_create(key, destroy));
}
void model_tss_delete(pthread_key_t key) { pthread_key_delete(key); }
void* model_tss_get(pthread_key_t key) { return pthread_getspecific(key); }
int model_tss_set(pthread_key_t key, void* value) {
  return status_of(pthread_setspecific(key, value));
}
}
