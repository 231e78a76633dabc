// <threads.h>, on the pthread functions. Its types have the same layouts.

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>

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

} // namespace

extern "C" {

int model_thrd_create(pthread_t* id, thrd_start_t body, void* argument) {
  return status_of(pthread_create(id, nullptr, run, new Start{body, argument}));
}
int model_thrd_join(pthread_t id, int* value) {
  void* result = nullptr;
  const int error = pthread_join(id, &result);
  if (value != nullptr) *value = static_cast<int>(reinterpret_cast<std::intptr_t>(result));
  return status_of(error);
}
int model_thrd_detach(pthread_t id) { return status_of(pthread_detach(id)); }
pthread_t model_thrd_current() { return pthread_self(); }
int model_thrd_equal(pthread_t left, pthread_t right) { return pthread_equal(left, right); }
[[noreturn]] void model_thrd_exit(int value) { pthread_exit(as_result(value)); }
void model_thrd_yield() {}
int model_thrd_sleep(const timespec* time, timespec* left) { return nanosleep(time, left); }
void model_call_once(pthread_once_t* once, void (*initialise)()) { pthread_once(once, initialise); }

int model_mtx_init(pthread_mutex_t* mutex, int type) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  if ((type & mtx_recursive) != 0) pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  return status_of(pthread_mutex_init(mutex, &attributes));
}
void model_mtx_destroy(pthread_mutex_t* mutex) { pthread_mutex_destroy(mutex); }
int model_mtx_lock(pthread_mutex_t* mutex) { return status_of(pthread_mutex_lock(mutex)); }
int model_mtx_trylock(pthread_mutex_t* mutex) { return status_of(pthread_mutex_trylock(mutex)); }
int model_mtx_timedlock(pthread_mutex_t* mutex, const timespec* deadline) {
  return status_of(pthread_mutex_timedlock(mutex, deadline));
}
int model_mtx_unlock(pthread_mutex_t* mutex) { return status_of(pthread_mutex_unlock(mutex)); }

int model_cnd_init(pthread_cond_t* condition) {
  return status_of(pthread_cond_init(condition, nullptr));
}
void model_cnd_destroy(pthread_cond_t* condition) { pthread_cond_destroy(condition); }
int model_cnd_signal(pthread_cond_t* condition) {
  return status_of(pthread_cond_signal(condition));
}
int model_cnd_broadcast(pthread_cond_t* condition) {
  return status_of(pthread_cond_broadcast(condition));
}
int model_cnd_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return status_of(pthread_cond_wait(condition, mutex));
}
int model_cnd_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                        const timespec* deadline) {
  return status_of(pthread_cond_timedwait(condition, mutex, deadline));
}
}
