#pragma once

#include <pthread.h>

#include <cstdint>
#include <ctime>

#include "engine/cached/abi/program_abi.hpp"
#include "engine/cached/abi/shadow_abi.hpp"
#include "program/host.hpp"

// The C and C++ libraries, as far as a checked program may use them. This code is linked into the
// program and goes through the pass with it, so its state is part of the program's.
//
//   model_X    becomes the program's X, unless the program defines X itself
//   real_X     is the library's X; the caller reports all that it touches
//   unseen_X   is the library's X, which may write anywhere in the model
namespace ctlpool::runtime {

/// A block of the runtime's own, which is no leak: it leaves the state when nothing points to it.
template <class Value> Value* new_unowned(const Value& value) {
  ctlpool_set_collectable(true);
  auto* const block = new Value(value);
  ctlpool_set_collectable(false);
  return block;
}

void begin_main_thread();
/// Stores the id before the thread starts, as C and C++ promise.
void start_thread(pthread_t* id, void* (*body)(void*), void* argument, bool is_detached = false,
                  std::uint32_t stack_size = 0);
bool has_had_one_thread();
bool is_the_main_thread();
/// The unwinding that pthread_exit began has reached the bottom of the stack.
void finish_unwinding();
/// The main thread counts as ended, and waits for all the others.
void outlive_other_threads();

enum class ExitStage : std::uint8_t {
  thread_locals, // newest first
  keys,          // afterwards, in any order
  notifications, // the at_thread_exit functions of C++, in any order among the keys
};

void at_thread_exit(ExitStage stage, void (*function)(void*), void* argument);
/// Runs every stage.
void end_thread();
/// exit() and a return from main() leave the keys' values alone.
void end_thread_by_exit();
void require_no_cpp_mutex_held();

/// What exit() does. Its callers may still hold mutexes, unless main() has returned.
[[noreturn]] void end_process(int status, bool main_has_returned);

/// Whether a wait with this deadline, or with none, can time out.
bool may_expire(const timespec* deadline);
/// A wait has reached its deadline.
void time_out(clockid_t clock, const timespec& deadline);
/// In nanoseconds.
std::int64_t read_clock(clockid_t clock);

/// Waits on a condition for a while. False after a time-out.
bool wait_until(const void* condition, void* mutex, clockid_t clock, const timespec* deadline);
bool sleep_on(const std::uint32_t* address, std::uint32_t value, clockid_t clock,
              const timespec* deadline);

/// Sets errno, and returns -1.
int fail_with(int error);

int processors();
pid_t id_of_this_thread();

inline constexpr std::size_t page_size = 4096;
/// No process has the addresses for so much.
inline constexpr std::size_t impossible_size = std::size_t{1} << 47U;

} // namespace ctlpool::runtime

// The pass defines these.
extern "C" {
void ctlpool_lay_out_globals() noexcept;
void* ctlpool_new_thread_locals() noexcept;
void ctlpool_free_thread_locals() noexcept;
/// False for an uninitialised pointer, of which this is no use.
bool ctlpool_is_surely_null(const void* pointer) noexcept;
void ctlpool_construct_globals();
void ctlpool_destroy_globals();
int ctlpool_users_main(int count, char** arguments, char** environment);
}
