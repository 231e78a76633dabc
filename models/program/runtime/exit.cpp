// exit(), and the functions that are registered to run then.

#include <bit>
#include <utility>

#include "engine/cached/abi/tag_abi.hpp"
#include "program/runtime/ordering.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

struct Handler {
  void (*function)(void*);
  void* argument;
  Handler* next;
};

// Two lists, newest first. A lock would order the threads that register, as each does when it
// constructs a local static, so it serves only until there is a second thread.
std::uint64_t exit_lock = 0;
Handler* early_handlers = nullptr; // under exit_lock
std::uint64_t late_handlers = 0;   // an atomic Handler*
bool has_late_handlers = false;    // atomic; it spares most programs a step at their end

void add_late(Handler* handler) {
  __atomic_store_n(&has_late_handlers, true, __ATOMIC_SEQ_CST);
  for (std::uint64_t seen = 0; !compare_exchange(
           &late_handlers, seen, std::bit_cast<std::uint64_t>(handler), Order::release);)
    handler->next = std::bit_cast<Handler*>(seen);
}

Handler* take_late() {
  for (std::uint64_t seen = load_acquire(&late_handlers); seen != 0;
       seen = load_acquire(&late_handlers)) {
    auto* const first = std::bit_cast<Handler*>(seen);
    if (compare_exchange(&late_handlers, seen, std::bit_cast<std::uint64_t>(first->next),
                         Order::relaxed))
      return first;
  }
  return nullptr;
}

const void* exiting_thread = nullptr; // its thread-local storage; under exit_lock
thread_local bool is_exiting = false;

Handler* take_handler() {
  ctlpool_sched_lock(&exit_lock, false);
  if (exiting_thread != nullptr && exiting_thread != &is_exiting)
    ctlpool_misused("two threads call exit(), or one does while main() returns");
  exiting_thread = &is_exiting;
  Handler* first = ctlpool_peek_flag(&has_late_handlers) ? take_late() : nullptr;
  if (first == nullptr && early_handlers != nullptr)
    first = std::exchange(early_handlers, early_handlers->next);
  ctlpool_sched_unlock(&exit_lock);
  return first;
}

} // namespace

/// Other threads run on while the globals are destroyed, as they do in a real process.
void ctlpool::runtime::end_process(int status, bool main_has_returned) {
  if (status != 0) ctlpool_exited_with(status);
  if (std::exchange(is_exiting, true)) ctlpool_misused("exit() is called while the program exits");
  end_thread_by_exit();
  while (const Handler* const handler = take_handler()) {
    ctlpool_unseal_variable(handler->argument); // it may be a const global and its destructor
    handler->function(handler->argument);
    delete handler;
  }
  ctlpool_destroy_globals();
  if (main_has_returned) require_no_cpp_mutex_held();
  ctlpool_sched_end_process(true);
}

extern "C" {

int model___cxa_atexit(void (*function)(void*), void* argument, void* /*library*/) {
  auto* const handler = new Handler{function, argument, nullptr};
  if (has_had_one_thread()) {
    ctlpool_sched_lock(&exit_lock, false);
    handler->next = std::exchange(early_handlers, handler);
    ctlpool_sched_unlock(&exit_lock);
  } else {
    add_late(handler);
  }
  return 0;
}

bool model_ctlpool_is_exiting() { return is_exiting; }

/// A checked program cannot fork.
int model_pthread_atfork(void (* /*prepare*/)(), void (* /*parent*/)(), void (* /*child*/)()) {
  return 0;
}

int model_atexit(void (*function)()) {
  return model___cxa_atexit([](void* erased) { reinterpret_cast<void (*)()>(erased)(); },
                            reinterpret_cast<void*>(function), nullptr);
}

// The callers' variables are still in scope: see pass/exit_roots.hpp.
[[noreturn]] void model_exit(int status) { end_process(status, false); }

[[noreturn]] void model__exit(int status) {
  if (status != 0) ctlpool_exited_with(status);
  ctlpool_sched_end_process(true);
}
[[noreturn]] void model__Exit(int status) { model__exit(status); }
}
