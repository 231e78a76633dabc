#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// The classes of unguarded memory that a step touched, a bit each. Classes may share a bit.
struct Footprint {
  static std::uint32_t bit_for(std::uint32_t memory_class) {
    return 1U << (memory_class * 0x9e3779b1U >> 27U);
  }

  std::uint32_t reads = 0;
  std::uint32_t writes = 0;
  std::uint32_t frees = 0;
};

/// For each state of a thread, all that any step from it has touched. States may share an entry.
/// It starts as zeroed memory, which processes may share.
class Footprints {
public:
  void add(Word thread_hash, const Footprint& step) {
    const Word bits = Word{step.writes | step.frees} << 32U | step.reads;
    std::atomic<Word>& entry = entries_[thread_hash % entries_.size()];
    if ((bits & ~entry.load(std::memory_order_relaxed)) != 0) entry |= bits;
  }

  /// Whether a step from that state may race with `earlier`. What follows a free fails anyway.
  [[nodiscard]] bool may_race(const Footprint& earlier, Word thread_hash) const {
    const Word rivals = Word{earlier.reads | earlier.writes} << 32U | earlier.writes;
    return (rivals & entries_[thread_hash % entries_.size()].load(std::memory_order_relaxed)) != 0;
  }

private:
  std::array<std::atomic<Word>, 4096> entries_;
};

} // namespace ctlpool::engine::cached
