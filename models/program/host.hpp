#pragma once

#include <cstdarg>
#include <cstddef>

// What the runtime, which is compiled into a program, asks of the checker around it.
extern "C" {

int ctlpool_argument_count() noexcept;
char** ctlpool_arguments() noexcept;
/// Whether timed waits may expire.
bool ctlpool_times_out() noexcept;

[[noreturn]] void ctlpool_assertion_failed(const char* condition, const char* file,
                                           unsigned line) noexcept;
[[noreturn]] void ctlpool_exited_with(int status) noexcept;
/// Fails the run as a crash.
[[noreturn]] void ctlpool_misused(const char* message) noexcept;

/// Clears the checker's own errno, which the real library sets, and returns what it was.
int ctlpool_take_errno() noexcept;

/// vsnprintf, which also reports what it reads and writes.
int ctlpool_format(char* buffer, std::size_t size, const char* format,
                   std::va_list arguments) noexcept;
}
