#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// The unguarded memory that a step touched up to where it committed, with a bit for each word of a
/// class of blocks. Words may share a bit. What the step touches later stays in the state instead.
struct Footprint {
  static Word bit_for(std::uint32_t word_of_class) {
    return Word{1} << (word_of_class * 0x9e3779b1U >> 26U);
  }
  void add(std::uint32_t word_of_class, bool is_written) {
    (is_written ? writes : reads) |= bit_for(word_of_class);
  }

  Word reads = 0;
  Word writes = 0;
  Word frees = 0;
};

/// For each state of a thread, all that any step from it has touched. States may share an entry.
/// It starts as zeroed memory, which processes may share.
class Footprints {
public:
  void add(Word thread_hash, const Footprint& step) {
    Entry& entry = entries_[thread_hash % entries_.size()];
    add_bits(entry.reads, step.reads);
    add_bits(entry.changes, step.writes | step.frees);
  }

  /// Whether a step from that state may race with `earlier`. What follows a free fails anyway.
  [[nodiscard]] bool may_race(const Footprint& earlier, Word thread_hash) const {
    const Entry& entry = entries_[thread_hash % entries_.size()];
    return ((earlier.reads | earlier.writes) & entry.changes.load(std::memory_order_relaxed)) !=
               0 ||
           (earlier.writes & entry.reads.load(std::memory_order_relaxed)) != 0;
  }

private:
  struct Entry {
    std::atomic<Word> reads;
    std::atomic<Word> changes;
  };

  static void add_bits(std::atomic<Word>& known, Word bits) {
    if ((bits & ~known.load(std::memory_order_relaxed)) != 0) known |= bits;
  }

  std::array<Entry, 4096> entries_;
};

} // namespace ctlpool::engine::cached
