#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>

#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

std::uint64_t exit_lock = 0;
Cleanup* exit_cleanups = nullptr; // under exit_lock
thread_local int error_number = 0;

Cleanup* take_exit_cleanup() {
  ctlpool_sched_lock(&exit_lock, false);
  Cleanup* const first = exit_cleanups;
  if (first != nullptr) exit_cleanups = first->next;
  ctlpool_sched_unlock(&exit_lock);
  return first;
}

/// Other threads run on while the globals are destroyed, as they do in a real process.
[[noreturn]] void end_process(int status, bool looks_for_leaks) {
  if (status != 0) ctlpool_exited_with(status);
  run_thread_cleanups();
  while (const Cleanup* const cleanup = take_exit_cleanup()) {
    cleanup->function(cleanup->argument);
    delete cleanup;
  }
  ctlpool_destroy_globals();
  ctlpool_sched_end_process(looks_for_leaks);
}

long futex(std::uint32_t* address, int operation, std::uint32_t value, const timespec* time) {
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAIT) {
    if (__atomic_load_n(address, __ATOMIC_SEQ_CST) != value) return fail_with(EAGAIN);
    return sleep_on(address, value, time) ? 0 : fail_with(ETIMEDOUT);
  }
  if (command != FUTEX_WAKE || (value != 1 && value < 32))
    ctlpool_reach_limit("a futex call that the checker cannot model");
  ctlpool_sched_wake_sleepers(address, value != 1);
  return 0;
}

} // namespace

int ctlpool::runtime::fail_with(int error) {
  error_number = error;
  return -1;
}

extern "C" {

extern const char model_start[] asm("__ehdr_start") __attribute__((visibility("hidden")));
extern const char model_code_end[] asm("__etext") __attribute__((visibility("hidden")));
extern const char model_is_single_threaded asm("__libc_single_threaded") = 0;

void ctlpool_program_main(void* /*argument*/) {
  ctlpool_lay_out_globals();
  ctlpool_set_thread_value(ctlpool_new_thread_locals());
  try {
    ctlpool_construct_globals();
    char** const arguments = ctlpool_arguments();
    const int count = ctlpool_argument_count();
    end_process(ctlpool_users_main(count, arguments, arguments + count), true);
  } catch (const ThreadExit&) { // the other threads go on
  }
  run_thread_cleanups();
}

/// A virtual function may be the library's.
void ctlpool_before_indirect_call(const char* target) noexcept {
  if (target < model_start || target >= model_code_end) ctlpool_before_opaque_call();
}

int* model___errno_location() { return &error_number; }

int model___cxa_atexit(void (*function)(void*), void* argument, void* /*library*/) {
  ctlpool_sched_lock(&exit_lock, false);
  exit_cleanups = new Cleanup{function, argument, exit_cleanups};
  ctlpool_sched_unlock(&exit_lock);
  return 0;
}

int model_atexit(void (*function)()) {
  return model___cxa_atexit([](void* erased) { reinterpret_cast<void (*)()>(erased)(); },
                            reinterpret_cast<void*>(function), nullptr);
}

// The callers' variables are still in scope, but the optimiser has dropped the unused ones.
[[noreturn]] void model_exit(int status) { end_process(status, false); }

[[noreturn]] void model__exit(int status) {
  if (status != 0) ctlpool_exited_with(status);
  ctlpool_sched_end_process(false);
}
[[noreturn]] void model__Exit(int status) { model__exit(status); }

[[noreturn]] void model___assert_fail(const char* condition, const char* file, unsigned line,
                                      const char* /*function*/) {
  ctlpool_assertion_failed(condition, file, line);
}

// Nothing can send a signal, so handlers and masks make no difference.
int model_sigaction(int /*signal*/, const struct sigaction* /*action*/, struct sigaction* old) {
  if (old != nullptr) *old = {};
  return 0;
}
sighandler_t model_signal(int /*signal*/, sighandler_t /*handler*/) { return SIG_DFL; }
int model_sigemptyset(sigset_t* set) {
  *set = {};
  return 0;
}

int model_prctl(int option, ...) {
  if (option != PR_SET_NAME) ctlpool_reach_limit("a call of prctl that the checker cannot model");
  return 0;
}

long model_sysconf(int name) {
  if (name != _SC_NPROCESSORS_ONLN && name != _SC_NPROCESSORS_CONF)
    ctlpool_reach_limit("a call of sysconf that the checker cannot model");
  return processors;
}

long model_syscall(long number, ...) {
  if (number != SYS_futex) ctlpool_reach_limit("a call of syscall that the checker cannot model");
  std::va_list arguments;
  va_start(arguments, number);
  auto* const address = va_arg(arguments, std::uint32_t*);
  const int operation = va_arg(arguments, int);
  const auto value = va_arg(arguments, std::uint32_t);
  const auto* const time =
      (operation & FUTEX_CMD_MASK) == FUTEX_WAIT ? va_arg(arguments, const timespec*) : nullptr;
  va_end(arguments);
  return futex(address, operation, value, time);
}
}
