#include "engine/cached/abi/value_abi.hpp"

#include <string>

#include "engine/cached/machine/machine.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {
namespace {

/// The clock judges the arithmetic on those.
bool is_a_time(std::uint64_t operand, unsigned bits) {
  return bits > 32 ? Machine::active().clock.is_box(operand, NumberFormat::int64)
                   : Machine::active().clock.is_box(static_cast<std::uint32_t>(operand),
                                                    NumberFormat::int32);
}

std::string_view describe_undefined(Arithmetic kind) {
  switch (kind) {
  case Arithmetic::shift_left:
    return "a left shift overflows a signed integer, or shifts a negative one";
  case Arithmetic::to_integer:
    return "a floating-point number is converted to an integer that cannot hold it";
  case Arithmetic::to_enumeration: return "an enumeration has a value outside its range";
  default: return "a signed integer overflows";
  }
}

[[noreturn]] void report_overflow(Arithmetic kind, std::int64_t left, std::int64_t right,
                                  unsigned bits) {
  const HostScope host;
  const char* const sign = kind == Arithmetic::add        ? " + "
                           : kind == Arithmetic::subtract ? " - "
                                                          : " * ";
  const std::string operation = kind == Arithmetic::negate
                                    ? "-(" + std::to_string(right) + ")"
                                    : std::to_string(left) + sign + std::to_string(right);
  Machine::active().execution.fail(FaultKind::crash, std::string(describe_undefined(kind)) + ": " +
                                                         operation + " does not fit in " +
                                                         std::to_string(bits) + " bits");
}

} // namespace

extern "C" {

void ctlpool_check_overflow(Arithmetic kind, std::int64_t left, std::int64_t right,
                            unsigned bits) noexcept {
  const __int128_t wide = left;
  const __int128_t result = kind == Arithmetic::add        ? wide + right
                            : kind == Arithmetic::multiply ? wide * right
                                                           : wide - right;
  const bool fits = bits == 32 ? result == static_cast<std::int32_t>(result)
                               : result == static_cast<std::int64_t>(result);
  if (!fits && !is_a_time(left, bits) && !is_a_time(right, bits))
    report_overflow(kind, left, right, bits);
}

void ctlpool_check_counter(const void* counter, std::int64_t old, std::int64_t amount,
                           unsigned bits) noexcept {
  Machine& machine = Machine::active();
  machine.assumptions.refute(Assumption::counters_cannot_overflow);
  if (is_a_time(old, bits) || is_a_time(amount, bits)) return;
  if (is_large_count(old, bits) || is_large_count(amount, bits))
    machine.memory.accesses.note_large_counter(address_of(counter), bits / 8);
  ctlpool_check_overflow(Arithmetic::add, old, amount, bits);
}

void ctlpool_check_term(std::int64_t amount, unsigned bits) noexcept {
  if (is_large_count(amount, bits) && !is_a_time(amount, bits))
    Machine::active().assumptions.note_gap({"a signed sum of large numbers that nothing reads, and "
                                            "that may overflow; make it unsigned",
                                            ""});
}

void ctlpool_check_verdict(Arithmetic kind, bool is_defined, std::uint64_t operand,
                           unsigned bits) noexcept {
  if (!is_defined && !is_a_time(operand, bits))
    Machine::active().execution.fail(FaultKind::crash, describe_undefined(kind));
}

void ctlpool_check_bool(std::uint32_t byte) noexcept {
  if (byte > 1)
    Machine::active().execution.fail(FaultKind::crash, "a bool is neither true nor false");
}

void ctlpool_check_alignment(const void* address, std::size_t alignment) noexcept {
  // Beyond what every block has, it depends on where a real allocator puts this one.
  const Word place = address_of(address);
  const Word rest = alignment <= granule
                        ? place & (alignment - 1)
                        : Machine::active().memory.addresses.compute(
                              AddressUse::remainder, place, alignment, place & (alignment - 1), "");
  if (rest != 0)
    Machine::active().execution.fail(FaultKind::crash, "an access is not aligned for its type");
}
}
} // namespace ctlpool::engine::cached
