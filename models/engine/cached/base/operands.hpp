#pragma once

#include <array>
#include <cstdint>

// What instrumented code says about an operation, and what it is told about a wait.
namespace ctlpool::engine::cached {

enum class MemoryOrder : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

constexpr bool acquires(MemoryOrder order) {
  return order == MemoryOrder::acquire || order >= MemoryOrder::acq_rel;
}
constexpr bool releases(MemoryOrder order) { return order >= MemoryOrder::release; }

enum class AtomicKind : std::uint8_t {
  load,
  store,
  exchange,
  compare_exchange,
  add,
  bit_and,
  bit_or,
  bit_xor,
};

/// Describes an atomic instruction. It travels as one 64-bit integer.
struct AtomicAccess {
  AtomicKind kind = AtomicKind::load;
  std::uint8_t size = 0;
  MemoryOrder order = MemoryOrder::seq_cst;
  MemoryOrder failure_order = MemoryOrder::seq_cst; // of a compare-and-exchange
  bool result_is_unused = false;                    // the program learns nothing from the old value
  /// It serves a lock or a semaphore, whose caller learns no more than its order says.
  bool reveals_nothing = false;
  bool is_last_owners = false; // no other thread can use the atomic any more
  std::uint8_t padding = 0;
};
static_assert(sizeof(AtomicAccess) == sizeof(std::uint64_t));

/// The ways in which a wait can end, as bits.
enum WakeReason : std::uint8_t { woken_by_notify = 1, woken_by_time_out = 2, woken_by_flag = 4 };

} // namespace ctlpool::engine::cached
