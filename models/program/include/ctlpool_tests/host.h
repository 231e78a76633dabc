// What the runner of a program's tests asks of the checker. None of it is a step, or orders
// threads.
#pragma once

#include <cstddef>

extern "C" {

/// Whether this search is of that test. One that is of no test lists the names.
bool ctlpool_offer_test(const char* name, bool is_disabled) noexcept;
void ctlpool_runner_begins() noexcept;
void ctlpool_test_begins() noexcept;
/// `file` is empty if the place is not known.
[[noreturn]] void ctlpool_sched_expectation_failed(const char* file, int line,
                                                   const char* message) noexcept;
/// The byte may be padding, which has no value.
int ctlpool_byte_to_print(const unsigned char* byte) noexcept;
void ctlpool_demangle(const char* symbol, char* name, std::size_t size) noexcept;
}
