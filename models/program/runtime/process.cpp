#include <cxxabi.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>

#include "engine/cached/abi/memory_abi.hpp"
#include "program/runtime/deadlines.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

extern "C" std::size_t real_strlen(const char* text) noexcept;

namespace {

thread_local int error_number = 0;

long futex_wait(std::uint32_t* address, bool is_shared, std::uint32_t value, const timespec* time) {
  if (time != nullptr && !is_valid_duration(*time)) return fail_with(EINVAL);
  if (__atomic_load_n(address, __ATOMIC_SEQ_CST) != value) return fail_with(EAGAIN);
  timespec deadline = time != nullptr ? *time : timespec{};
  if (time != nullptr) ctlpool_make_deadline(&deadline);
  const int error =
      ctlpool_sched_futex_wait(address, is_shared, value, time != nullptr && may_expire(&deadline));
  if (error == ETIMEDOUT) time_out(CLOCK_MONOTONIC, deadline);
  if (error == EAGAIN) __atomic_load_n(address, __ATOMIC_SEQ_CST); // which acquires the change
  return error == 0 ? 0 : fail_with(error);
}

long futex(std::uint32_t* address, int operation, std::uint32_t value, const timespec* time) {
  const int command = operation & ~FUTEX_PRIVATE_FLAG;
  const bool is_shared = command == operation;
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof *address != 0) return fail_with(EINVAL);
  if (command == FUTEX_WAIT) return futex_wait(address, is_shared, value, time);
  if (command != FUTEX_WAKE) ctlpool_unmodelled("a futex call that the checker cannot model");
  // Linux takes the count as signed, and wakes one before it looks at it.
  const auto most = static_cast<std::int32_t>(value);
  if (most >= ctlpool::engine::max_threads)
    return ctlpool_sched_futex_wake(address, is_shared, true);
  int woken = 0;
  while (ctlpool_sched_futex_wake(address, is_shared, false) != 0 && ++woken < most) {
  }
  return woken;
}

void* allocate_for_good(std::size_t size) {
  return ctlpool_allocate_as(size, alignof(char*), ctlpool::engine::cached::Storage::global);
}

/// Keeps each block of the arguments from being a leak, whatever the program does to argv.
void** argument_blocks = nullptr;

/// Threads need no join after pthread_exit in main(): see engine/cached/memory/leaks.hpp.
void* waiver_of_joins = nullptr;

/// A program may write to its arguments, so they have to be in the model's memory.
char** copy_arguments(int count) {
  const std::size_t table_size = (count + 1) * sizeof(char*);
  argument_blocks = static_cast<void**>(allocate_for_good(table_size));
  auto** const words = static_cast<char**>(allocate_for_good(table_size));
  for (int index = 0; index < count; ++index) {
    const char* const word = ctlpool_arguments()[index];
    const std::size_t size = real_strlen(word) + 1;
    argument_blocks[index] = __builtin_memcpy(allocate_for_good(size), word, size);
    words[index] = static_cast<char*>(argument_blocks[index]);
  }
  argument_blocks[count] = static_cast<void*>(words);
  words[count] = nullptr;
  return words;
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
  begin_main_thread();
  ctlpool_set_thread_value(ctlpool_new_thread_locals());
  const int count = ctlpool_argument_count();
  char** const arguments = copy_arguments(count);
  int status = 0;
  bool has_returned = false;
  try {
    ctlpool_construct_globals();
    status = ctlpool_users_main(count, arguments, arguments + count);
    has_returned = true;
  } catch (const abi::__forced_unwind&) {
    finish_unwinding();
  }
  if (!has_returned) { // the last thread to end calls exit(0)
    end_thread();
    outlive_other_threads();
    waiver_of_joins = allocate_for_good(0);
  }
  end_process(status, has_returned);
}

/// A virtual function may be the library's.
void ctlpool_before_indirect_call(const char* target, std::uint64_t type) noexcept {
  if (target < model_start || target >= model_code_end) ctlpool_before_opaque_call();
  else ctlpool_check_call(target, type);
}

int* model___errno_location() { return &error_number; }

[[noreturn]] void model___assert_fail(const char* condition, const char* file, unsigned line,
                                      const char* /*function*/) {
  ctlpool_assertion_failed(condition, file, line);
}

long model_syscall(long number, ...) {
  if (number == SYS_gettid) return id_of_this_thread();
  if (number != SYS_futex) ctlpool_unmodelled("a call of syscall that the checker cannot model");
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
