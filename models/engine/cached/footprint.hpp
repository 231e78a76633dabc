#pragma once

#include <bit>
#include <cstdint>

#include "engine/cached/layout.hpp"

namespace ctlpool::engine::cached {

/// The classes of unguarded memory that a step touched, as a small Bloom filter. Two steps can race
/// only if their footprints conflict.
struct Footprint {
  /// The footprints of all the steps out of one state, each turned by a hash of its thread.
  using Union = std::uint32_t;
  static constexpr Union unknown = ~Union{0};

  static std::uint32_t bit_for(std::uint32_t memory_class) {
    return 1U << (memory_class * 0x9e3779b1U >> 27U);
  }

  [[nodiscard]] bool empty() const { return (reads | writes) == 0; }

  [[nodiscard]] Union as_step_of(Word thread_hash) const {
    return std::rotl(reads | std::rotl(writes | frees, write_turn), turn_of(thread_hash));
  }

  /// Whether this step may race with that thread's next one. What follows a free fails anyway.
  [[nodiscard]] bool may_race(Union next_steps, Word thread_hash) const {
    const Union rivals = writes | std::rotl(reads | writes, write_turn);
    return (std::rotl(rivals, turn_of(thread_hash)) & next_steps) != 0;
  }

  std::uint32_t reads = 0;
  std::uint32_t writes = 0;
  std::uint32_t frees = 0;

private:
  static constexpr int write_turn = 13;
  static int turn_of(Word thread_hash) { return static_cast<int>(thread_hash % 32); }
};

} // namespace ctlpool::engine::cached
