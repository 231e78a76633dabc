#include <pthread.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

/// A pthread_t points to this, and so does the engine's group of the thread. It is never freed:
/// it leaves the state when nothing points to it.
struct Thread {
  void* (*body)(void*);
  void* argument;
  void* result;
  void* ticket; // an empty block, which a join or a detach frees; else it is a leak
};

struct Attributes {
  int detach_state;
};

constexpr unsigned most_keys = 16;

Thread main_thread{};
thread_local Cleanup* thread_cleanups = nullptr;

unsigned key_count = 0;
std::array<void (*)(void*), most_keys> key_destructors{};
thread_local std::array<void*, most_keys> key_values{};

Thread& thread_of(pthread_t id) {
  return *reinterpret_cast<Thread*>(id); // NOLINT(performance-no-int-to-ptr)
}

void run_thread(void* record) {
  ctlpool_set_thread_value(ctlpool_new_thread_locals());
  Thread& thread = *static_cast<Thread*>(record);
  try {
    thread.result = thread.body(std::exchange(thread.argument, nullptr));
  } catch (const ThreadExit& exit) {
    thread.result = exit.result;
  }
  run_thread_cleanups();
  ctlpool_free(ctlpool_thread_value());
}

void destroy_key_value(void* place) {
  auto* const value = static_cast<void**>(place);
  const auto destroy = key_destructors[value - key_values.data()];
  // The first thread's values outlive main().
  if (*value != nullptr && destroy != nullptr && ctlpool_current_group() != nullptr)
    destroy(std::exchange(*value, nullptr));
}

} // namespace

void ctlpool::runtime::at_thread_exit(void (*function)(void*), void* argument) {
  thread_cleanups = new Cleanup{function, argument, thread_cleanups};
}

void ctlpool::runtime::run_thread_cleanups() {
  while (const Cleanup* const cleanup = thread_cleanups) {
    thread_cleanups = cleanup->next;
    cleanup->function(cleanup->argument);
    delete cleanup;
  }
}

extern "C" {

pthread_t model_pthread_self() {
  const void* const group = ctlpool_current_group();
  return reinterpret_cast<pthread_t>(group != nullptr ? group : &main_thread);
}

int model_pthread_equal(pthread_t left, pthread_t right) { return left == right ? 1 : 0; }

int model_pthread_create(pthread_t* id, const Attributes* attributes, void* (*body)(void*),
                         void* argument) {
  ctlpool_set_scaffolding(true);
  auto* const thread = new Thread{body, argument, nullptr, nullptr};
  ctlpool_set_scaffolding(false);
  thread->ticket = ctlpool_allocate(0, 1);
  if (attributes != nullptr && attributes->detach_state == PTHREAD_CREATE_DETACHED)
    ctlpool_free(thread->ticket);
  *id = reinterpret_cast<pthread_t>(thread);
  ctlpool_sched_spawn(run_thread, thread, thread);
  return 0;
}

int model_pthread_join(pthread_t id, void** result) {
  if (id == model_pthread_self()) return EDEADLK;
  const Thread& thread = thread_of(id);
  if (&thread == &main_thread)
    ctlpool_reach_limit("a join of the main thread, which the checker cannot model");
  ctlpool_free(thread.ticket);
  ctlpool_sched_join(&thread);
  if (result != nullptr) *result = thread.result;
  return 0;
}

int model_pthread_detach(pthread_t id) {
  ctlpool_free(thread_of(id).ticket);
  return 0;
}

[[noreturn]] void model_pthread_exit(void* result) { throw ThreadExit{result}; }

int model_pthread_attr_init(Attributes* attributes) {
  *attributes = {PTHREAD_CREATE_JOINABLE};
  return 0;
}
int model_pthread_attr_setdetachstate(Attributes* attributes, int state) {
  attributes->detach_state = state;
  return 0;
}
int model_pthread_attr_setstacksize(Attributes* /*attributes*/, std::size_t /*size*/) { return 0; }
int model_pthread_attr_destroy(Attributes* /*attributes*/) { return 0; }
int model_pthread_setname_np(pthread_t /*id*/, const char* /*name*/) { return 0; }

/// The search switches threads wherever that can matter, and a loop yields by itself.
int model_sched_yield() { return 0; }

int model___cxa_thread_atexit(void (*function)(void*), void* argument, void* /*library*/) {
  at_thread_exit(function, argument);
  return 0;
}

int model_pthread_key_create(pthread_key_t* key, void (*destroy)(void*)) {
  const unsigned index = __atomic_fetch_add(&key_count, 1, __ATOMIC_SEQ_CST);
  if (index >= most_keys) ctlpool_reach_limit("the limit of 16 pthread keys");
  key_destructors[index] = destroy;
  *key = index;
  return 0;
}
int model_pthread_key_delete(pthread_key_t key) {
  key_destructors[key] = nullptr;
  return 0;
}
void* model_pthread_getspecific(pthread_key_t key) { return key_values[key]; }
int model_pthread_setspecific(pthread_key_t key, void* value) {
  if (std::exchange(key_values[key], value) == nullptr && value != nullptr)
    at_thread_exit(destroy_key_value, &key_values[key]);
  return 0;
}
}
