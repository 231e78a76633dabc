#pragma once

#include <cstdint>

#include "engine/cached/base/operands.hpp"

namespace ctlpool::engine::cached {

/// How the atomics or locks at one place in a class of blocks have been used, while other threads
/// were about.
class AtomicHabits {
public:
  enum Habit : std::uint8_t {
    contended = 1, // two uses, not both reads, were not ordered by anything else
    weak = 2,      // this and the next four are about the program's own operations
    seq_cst = 4,
    may_lag = 8,       // a load, a store or a compare-and-exchange
    reveals = 16,      // the program looks at the old value
    loose = 32,        // an operation that does not synchronise fully
    needs_newest = 64, // a wait or the library's own code looks at it
    repeats = 128,     // its history goes round a few values, as that of a lock does
  };

  explicit AtomicHabits(unsigned bits = 0) : bits_(static_cast<std::uint8_t>(bits)) {}

  /// Of all the bytes of a word together.
  static AtomicHabits in(std::uint64_t bytes) {
    for (const unsigned shift : {32U, 16U, 8U}) bytes |= bytes >> shift;
    return AtomicHabits(bytes & 0xffU);
  }

  static AtomicHabits of(AtomicAccess access) {
    if (access.author == Author::reporter) return AtomicHabits(may_lag);
    if (access.author == Author::pool) return AtomicHabits(may_lag | needs_newest | seq_cst);
    if (access.author != Author::program) return AtomicHabits(needs_newest);
    const bool compares = access.kind == AtomicKind::compare_exchange;
    const bool is_strong = access.order == MemoryOrder::seq_cst;
    return AtomicHabits(
        (is_weak(access) ? weak : 0) | (is_strong ? seq_cst : 0) |
        (compares && access.failure_order == MemoryOrder::seq_cst ? seq_cst : 0) |
        (compares || access.kind <= AtomicKind::store ? may_lag : 0) |
        (access.kind != AtomicKind::store && !access.result_is_unused ? reveals : 0) |
        (synchronises_fully(access) ? 0 : loose));
  }

  [[nodiscard]] std::uint8_t bits() const { return bits_; }
  [[nodiscard]] bool has(unsigned habits) const { return (bits_ & habits) == habits; }

  /// Whether a thread may learn what another did, and not be ordered after it.
  [[nodiscard]] bool tells_without_order() const { return has(loose | reveals); }
  /// Whether one seq_cst operation may lead to another, and yet come after it in their order.
  [[nodiscard]] bool may_invert_seq_cst() const {
    return (has(loose) || has(weak | seq_cst)) && (has(reveals) || has(may_lag));
  }
  [[nodiscard]] bool has_only_seq_cst() const { return has(seq_cst) && !has(weak); }

private:
  std::uint8_t bits_;
};

} // namespace ctlpool::engine::cached
