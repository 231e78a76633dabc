#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdint>

#include "support/stream_input.hpp"

// What the runtime, which is compiled into a program, asks of the checker around it.
extern "C" {

int ctlpool_argument_count() noexcept;
char** ctlpool_arguments() noexcept;
/// 0 unless the user has named a number.
int ctlpool_processors() noexcept;
/// Whether timed waits may expire.
bool ctlpool_times_out() noexcept;
/// Whether the system clock may be set while the program runs.
bool ctlpool_clock_is_settable() noexcept;

[[noreturn]] void ctlpool_assertion_failed(const char* condition, const char* file,
                                           unsigned line) noexcept;
[[noreturn]] void ctlpool_exited_with(int status) noexcept;
/// ctlpool_misused, with a message in two parts.
[[noreturn]] void ctlpool_object_misused(const char* object, const char* how) noexcept;
/// Fails the run if the two ranges overlap.
void ctlpool_require_apart(const void* to, std::size_t written, const void* from,
                           std::size_t read) noexcept;

/// The same for a copy that the compiler makes, as it also does to assign a structure to itself.
void ctlpool_check_copy(const void* to, const void* from, std::size_t size) noexcept;

/// Fails the run unless a call of that type suits the function: see support/call_type.hpp.
void ctlpool_check_call(const void* function, std::uint64_t type) noexcept;
/// Whether the function is known to return something other than a pointer, or nothing.
bool ctlpool_returns_no_pointer(const void* function) noexcept;

/// What the C library's random() returns after this seed and `index` earlier calls.
std::int32_t ctlpool_random_number(std::uint32_t seed, std::uint32_t index) noexcept;

/// Clears the checker's own errno, which the real library sets, and returns what it was.
int ctlpool_take_errno() noexcept;

/// Comes before input or output on an istream or an ostream. Reports writes to its state and to the
/// positions in its buffer, which code in the headers also uses.
void ctlpool_use_stream(void* stream) noexcept;

/// These go round such input or output, and define what it has written. `size` is the target's.
void ctlpool_begin_transfer(void* stream) noexcept;
void ctlpool_end_transfer(void* stream, ctlpool::support::StreamInput input, void* target,
                          std::size_t size) noexcept;
/// The same for a call of a stream's buffer.
void ctlpool_begin_buffer_transfer(const void* buffer) noexcept;
void ctlpool_end_buffer_transfer(const void* buffer) noexcept;

/// Whether this allocation fails, which the trace then says. It never does if the handler is 0.
bool ctlpool_sched_allocation_fails(std::uint32_t handler) noexcept;

/// Reports that unseen code reads this string up to its end.
void ctlpool_read_text(const char* text) noexcept;
/// vsnprintf, which also reports what it reads and writes. If it `prints`, the text is output.
int ctlpool_format(char* buffer, std::size_t size, const char* format, std::va_list list,
                   bool prints) noexcept;
/// These two keep output for a trace. They are no access.
void ctlpool_print(const char* text, std::size_t size) noexcept;
void ctlpool_print_letter(int letter) noexcept;
}
