#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// What instrumented code says about an operation, and what it is told about a wait.
namespace ctlpool::engine::cached {

enum class MemoryOrder : std::uint8_t { relaxed, acquire, release, acq_rel, seq_cst };

constexpr bool acquires(MemoryOrder order) {
  return order == MemoryOrder::acquire || order >= MemoryOrder::acq_rel;
}
constexpr bool releases(MemoryOrder order) { return order >= MemoryOrder::release; }

constexpr std::string_view name_of(MemoryOrder order) {
  constexpr std::array names{"relaxed", "acquire", "release", "acq_rel", "seq_cst"};
  return names.at(static_cast<std::size_t>(order));
}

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

/// Who has chosen an operation and its order.
enum class Author : std::uint8_t {
  checker,  // a shim or the runtime
  library,  // the C++ library, for its own ends
  reporter, // the same, in a load whose answer it hands to the program
  pool,     // a load of the executor in a program
  program,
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
  Author author = Author::checker;

  [[nodiscard]] constexpr bool is_the_checkers() const {
    return author == Author::checker || author == Author::pool;
  }
  /// Whether it may work on a store that is not the newest.
  [[nodiscard]] constexpr bool may_lag() const { return author >= Author::reporter; }
};
static_assert(sizeof(AtomicAccess) == sizeof(std::uint64_t));

constexpr bool is_weak(AtomicAccess access) {
  return access.order != MemoryOrder::seq_cst || access.failure_order != MemoryOrder::seq_cst;
}

/// Whether the operation orders itself after what it reads, and before whoever reads what it wrote.
constexpr bool synchronises_fully(AtomicAccess access) {
  return (acquires(access.order) || access.kind == AtomicKind::store) &&
         (releases(access.order) || access.kind == AtomicKind::load) &&
         (acquires(access.failure_order) || access.kind != AtomicKind::compare_exchange);
}

/// What an operation that writes leaves in the atomic.
constexpr std::uint64_t value_after(AtomicAccess access, std::uint64_t old, std::uint64_t operand) {
  switch (access.kind) {
  case AtomicKind::add: return (old + operand) & (~std::uint64_t{0} >> (64U - 8U * access.size));
  case AtomicKind::bit_and: return old & operand;
  case AtomicKind::bit_or: return old | operand;
  case AtomicKind::bit_xor: return old ^ operand;
  default: return operand;
  }
}

/// The ways in which a wait can end, as bits.
enum WakeReason : std::uint8_t { woken_by_notify = 1, woken_by_time_out = 2, woken_by_flag = 4 };

} // namespace ctlpool::engine::cached
