#pragma once

#include <cstdint>
#include <ctime>

#include "engine/cached/abi/program_abi.hpp"
#include "program/host.hpp"

// The C and C++ libraries, as far as a checked program may use them. This code is linked into the
// program and goes through the pass with it, so its state is part of the program's.
//
//   model_X    becomes the program's X, unless the program defines X itself
//   real_X     is the library's X; the caller reports all that it touches
//   unseen_X   is the library's X, which may write anywhere in the model
namespace ctlpool::runtime {

/// Functions to call later, newest first.
struct Cleanup {
  void (*function)(void*);
  void* argument;
  Cleanup* next;
};

void at_thread_exit(void (*function)(void*), void* argument);
void run_thread_cleanups();

/// What pthread_exit throws.
struct ThreadExit {
  void* result;
};

/// Whether a wait with this deadline, or with none, can time out.
bool may_expire(const timespec* deadline);
/// Comes after a sleep or a time-out.
void pass_time();

/// Waits on a condition for a while. False after a time-out.
bool wait_until(const void* condition, void* mutex, const timespec* deadline);
bool sleep_on(const std::uint32_t* address, std::uint32_t value, const timespec* deadline);

/// Sets errno, and returns -1.
int fail_with(int error);

inline constexpr int processors = 2;

} // namespace ctlpool::runtime

// The pass defines these.
extern "C" {
void ctlpool_lay_out_globals() noexcept;
void* ctlpool_new_thread_locals() noexcept;
void ctlpool_construct_globals();
void ctlpool_destroy_globals();
int ctlpool_users_main(int count, char** arguments, char** environment);
}
