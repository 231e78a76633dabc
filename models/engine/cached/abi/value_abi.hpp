#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/signed_arithmetic.hpp"

// The checks that the pass emits for single values of a program. Each fails the run as a crash.
extern "C" {

/// The operands have `bits` bits, which is 32 or 64, and come extended with their sign.
void ctlpool_check_overflow(ctlpool::engine::cached::Arithmetic kind, std::int64_t left,
                            std::int64_t right, unsigned bits) noexcept;
/// The same for `*counter += amount`, where the state may leave the counter out.
void ctlpool_check_counter(const void* counter, std::int64_t old, std::int64_t amount,
                           unsigned bits) noexcept;
/// The same for a term of a sum that a loop keeps and nothing reads. The state has no such sum.
void ctlpool_check_term(std::int64_t amount, unsigned bits) noexcept;
/// For an operation that the compiler has tested. `operand` has the bits of its first operand.
void ctlpool_check_verdict(ctlpool::engine::cached::Arithmetic kind, bool is_defined,
                           std::uint64_t operand, unsigned bits) noexcept;

void ctlpool_check_bool(std::uint32_t byte) noexcept;
void ctlpool_check_alignment(const void* address, std::size_t alignment) noexcept;
}
