#include <cxxabi.h>
#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <typeinfo>
#include <utility>

#include "engine/cached/abi/pool_abi.hpp"
#include "engine/cached/abi/stack_abi.hpp"
#include "program/pool_host.hpp"
#include "program/runtime/life.hpp"
#include "program/runtime/ordering.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

/// A pthread_t points to this, and so does the engine's group of the thread.
struct Thread {
  void* (*body)(void*);
  void* argument;
  void* result = nullptr;
  void* ticket = nullptr;  // an empty block, which a join or a detach frees; else it is a leak
  bool is_claimed = false; // by a join or a detach
  bool is_unwinding = false;
  bool was_joined = false;
  bool lacks_result = false;    // its function was cast from a type that returns no pointer
  std::uint32_t stack_size = 0; // if it has asked for one
};

struct ThreadAttributes {
  Attributes detach_state;
  std::uint32_t stack_size;
};

/// The start of a pool's thread, which is in the group of its pool and has no group of its own.
struct Member {
  void* thread;
  void (*run)(void*);
  void (*end)(void*);
};

constexpr auto shims_thread = static_cast<unsigned>(ctlpool::program::Own::thread);
thread_local Thread* member_record = nullptr;

Thread main_thread{};
std::uint64_t main_has_ended = 0;
bool has_second_thread = false;

Thread& thread_of(pthread_t id) {
  if (id == 0) ctlpool_misused("a thread that was never created is joined or detached");
  return *reinterpret_cast<Thread*>(id); // NOLINT(performance-no-int-to-ptr)
}

Thread& self() {
  if (ctlpool_own_word(shims_thread) != nullptr) return *member_record;
  const void* const group = ctlpool_current_group();
  return group != nullptr ? *static_cast<Thread*>(const_cast<void*>(group)) : main_thread;
}

void claim(Thread& thread, const char* complaint) {
  if (std::exchange(thread.is_claimed, true)) ctlpool_misused(complaint);
  ctlpool_free(std::exchange(thread.ticket, nullptr));
}

void run_body(Thread& thread) {
  void* const argument = std::exchange(thread.argument, nullptr);
  if (void* const code = reinterpret_cast<void*>(thread.body); ctlpool_returns_no_pointer(code)) {
    reinterpret_cast<void (*)(void*)>(code)(argument);
    thread.lacks_result = true;
  } else if (void* const result = thread.body(argument); !ctlpool_is_surely_null(result)) {
    // Most threads return null, and a write would make their end a step of its own.
    thread.result = result;
  }
}

void run_thread(void* record) {
  ctlpool_set_thread_value(ctlpool_new_thread_locals());
  Thread& thread = *static_cast<Thread*>(record);
  ctlpool_limit_stack(thread.stack_size);
  try {
    run_body(thread);
  } catch (const abi::__forced_unwind&) {
    finish_unwinding();
  }
  end_thread();
  ctlpool_free_thread_locals();
}

void run_member(void* start) {
  const Member member = *static_cast<Member*>(start);
  delete static_cast<Member*>(start);
  ctlpool_set_thread_value(ctlpool_new_thread_locals());
  ctlpool_set_own_word(shims_thread, member.thread);
  member_record = new_unowned<Thread>({.body = nullptr, .argument = nullptr, .is_claimed = true});
  ctlpool_make_opaque(member_record);
  try {
    member.run(member.thread);
  } catch (const abi::__forced_unwind&) {
    finish_unwinding();
  }
  end_thread();
  member.end(member.thread);
  ctlpool_free_thread_locals();
}

void note_second_thread() {
  if (!has_second_thread) has_second_thread = true; // only the first thread may write it
}

} // namespace

bool ctlpool::runtime::is_the_main_thread() { return &self() == &main_thread; }

namespace ctlpool::runtime {

void begin_main_thread() { ctlpool_make_opaque(&main_thread); }

bool has_had_one_thread() { return !has_second_thread; }

void start_thread(pthread_t* id, void* (*body)(void*), void* argument, bool is_detached,
                  std::uint32_t stack_size) {
  auto* const thread = new_unowned<Thread>({body, argument});
  ctlpool_make_opaque(thread);
  thread->is_claimed = is_detached;
  thread->stack_size = stack_size;
  if (!is_detached) thread->ticket = ctlpool_allocate(0, 1);
  note_second_thread();
  *id = reinterpret_cast<pthread_t>(thread);
  ctlpool_sched_spawn(run_thread, thread, thread);
}

void finish_unwinding() { self().is_unwinding = false; }

void outlive_other_threads() {
  store_release(&main_has_ended, 1);
  ctlpool_sched_join_all();
}

} // namespace ctlpool::runtime

extern "C" {

void model_ctlpool_start_member(const void* group, void* thread, void (*run)(void*),
                                void (*end)(void*)) {
  note_second_thread();
  ctlpool_sched_spawn(run_member, new_unowned<Member>({thread, run, end}), group);
}

pthread_t model_pthread_self() { return reinterpret_cast<pthread_t>(&self()); }

int model_pthread_equal(pthread_t left, pthread_t right) { return left == right ? 1 : 0; }

/// POSIX lets the thread start before its id is stored.
int model_pthread_create(pthread_t* id, const ThreadAttributes* wishes, void* (*body)(void*),
                         void* argument) {
  int state = PTHREAD_CREATE_JOINABLE;
  if (wishes != nullptr) wishes->detach_state.get(&state);
  pthread_t started = 0;
  start_thread(&started, body, argument, state == PTHREAD_CREATE_DETACHED,
               wishes != nullptr ? wishes->stack_size : 0);
  *id = started;
  return 0;
}

int model_pthread_join(pthread_t id, void** result) {
  Thread& thread = thread_of(id);
  if (&thread == &self()) return EDEADLK;
  claim(thread, "a thread is joined after it was joined or detached");
  if (&thread == &main_thread) {
    await(&main_has_ended, Half::low, 1);
    load_acquire(&main_has_ended);
  } else {
    ctlpool_sched_join(&thread);
  }
  thread.was_joined = true;
  void* const returned = std::exchange(thread.result, nullptr);
  if (result == nullptr) return 0;
  if (thread.lacks_result)
    ctlpool_misused("a join asks for the result of a thread whose function returns no pointer");
  *result = returned;
  return 0;
}

int model_pthread_detach(pthread_t id) {
  claim(thread_of(id), "a thread is detached after it was joined or detached");
  return 0;
}

/// As in glibc, the stack unwinds by an exception that a handler may see and must pass on.
[[noreturn]] void model_pthread_exit(void* result) {
  self().result = result;
  self().is_unwinding = true;
  const auto on_destruction = [](void* /*exception*/) {
    if (self().is_unwinding)
      ctlpool_misused("a handler catches the unwinding of pthread_exit, and does not rethrow it");
  };
  abi::__cxa_throw(abi::__cxa_allocate_exception(sizeof(abi::__forced_unwind)),
                   const_cast<std::type_info*>(&typeid(abi::__forced_unwind)), on_destruction);
}

int model_pthread_attr_init(ThreadAttributes* wishes) {
  wishes->stack_size = 0;
  return wishes->detach_state.init(PTHREAD_CREATE_JOINABLE);
}
int model_pthread_attr_destroy(Attributes* state) { return state->destroy(); }
int model_pthread_attr_setdetachstate(Attributes* state, int wanted) {
  return state->set(wanted, PTHREAD_CREATE_DETACHED);
}
int model_pthread_attr_getdetachstate(const Attributes* state, int* found) {
  return state->get(found);
}
int model_pthread_attr_setstacksize(ThreadAttributes* wishes, std::size_t size) {
  constexpr std::size_t least_stack_size = 16384; // PTHREAD_STACK_MIN, which may be a call
  wishes->detach_state.require_alive();
  if (size < least_stack_size) return EINVAL;
  wishes->stack_size = static_cast<std::uint32_t>(std::min<std::size_t>(size, UINT32_MAX));
  return 0;
}

int model_pthread_setname_np(pthread_t id, const char* name) {
  if (id == 0 || thread_of(id).was_joined)
    ctlpool_misused("a thread is named before it was created, or after it was joined");
  constexpr std::size_t longest_name = 15;
  return std::strlen(name) > longest_name ? ERANGE : 0;
}

/// The search switches threads wherever that can matter, and a loop yields by itself.
int model_sched_yield() { return 0; }
}
