#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>

#include "engine/cached/abi/program_abi.hpp"

// A model that orders more than its standard promises can hide a data race between its callers.
// The engine's mutex orders all who take it, so most models keep their state in one word instead,
// and change it with these operations. Each is an update, so it reads the latest value.
namespace ctlpool::runtime {

using Order = engine::cached::MemoryOrder;

/// Whether the program can tell from the result what a thread that it is not ordered after has
/// done, as it can from a try that fails. If so, the search has to keep more in each state.
enum class Reveals : bool { nothing, outcome };

/// Returns the old value.
template <class Word>
Word update(engine::cached::AtomicKind kind, Word* word, Word operand, Word expected, Order order,
            Reveals reveals) {
  const engine::cached::AtomicAccess access{.kind = kind,
                                            .size = sizeof(Word),
                                            .order = order,
                                            .failure_order = Order::relaxed,
                                            .reveals_nothing = reveals == Reveals::nothing};
  return static_cast<Word>(
      ctlpool_sched_atomic(word, operand, expected, std::bit_cast<std::uint64_t>(access)));
}

template <class Word>
Word fetch_add(Word* word, std::type_identity_t<Word> amount, Order order,
               Reveals reveals = Reveals::nothing) {
  return update<Word>(engine::cached::AtomicKind::add, word, amount, 0, order, reveals);
}

/// If it fails, it orders nothing and puts the word's value in `expected`.
template <class Word>
bool compare_exchange(Word* word, Word& expected, std::type_identity_t<Word> wanted, Order order,
                      Reveals reveals = Reveals::nothing) {
  const Word guess = expected;
  expected =
      update(engine::cached::AtomicKind::compare_exchange, word, wanted, guess, order, reveals);
  return expected == guess;
}

/// Orders the last owner of an object after all that the others have released on a byte of it.
inline void acquire_as_last_owner(std::uint8_t* byte) {
  const engine::cached::AtomicAccess access{
      .kind = engine::cached::AtomicKind::exchange, .size = 1, .is_last_owners = true};
  ctlpool_sched_atomic(byte, 0, 0, std::bit_cast<std::uint64_t>(access));
}

/// Orders the caller after all that has been released on the word.
inline std::uint64_t load_acquire(const std::uint64_t* word) {
  return __atomic_load_n(word, __ATOMIC_SEQ_CST);
}

/// Replaces what has been released on the word with the caller's past.
inline void store_release(std::uint64_t* word, std::uint64_t value) {
  __atomic_store_n(word, value, __ATOMIC_SEQ_CST);
}

// A word often holds two numbers, so that a thread can wait for one of them.
enum class Half : std::uint8_t { low, high };

constexpr std::uint64_t in_half(Half half, std::uint32_t value) {
  return half == Half::low ? value : std::uint64_t{value} << 32U;
}

constexpr std::uint32_t half_of(Half half, std::uint64_t word) {
  return static_cast<std::uint32_t>(half == Half::low ? word : word >> 32U);
}

/// Blocks until that half holds the value. It orders nothing, and the value may change again.
inline void await(const std::uint64_t* word, Half half, std::uint32_t value) {
  ctlpool_sched_await(reinterpret_cast<const std::uint32_t*>(word) + static_cast<int>(half),
                      sizeof value, value);
}

} // namespace ctlpool::runtime
