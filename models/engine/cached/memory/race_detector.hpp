#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "engine/cached/memory/vector_clocks.hpp"

namespace ctlpool::engine::cached {

/// Keeps the past of each byte of the model's memory, as times of the vector clocks, and tells
/// whether an access is ordered after it. A mask selects bytes of one word.
class RaceDetector {
public:
  /// The plain accesses to a word, or to one byte of it. Writes that do not race are in order, so
  /// the last stands for them all.
  struct Cell {
    struct alignas(word_size) Write {
      int thread;
      Time time;
    } write;
    VectorClock reads;
    Address word;
  };

  /// An atomic, a lock or a group of threads.
  struct SyncObject {
    Address address;
    std::uint32_t next; // another object in the same word
    VectorClock released;
    /// The bytes and the times of atomic accesses, where those are checked against plain ones.
    Word mask;
    VectorClock reads;
    VectorClock writes;
    Word history; // counted from 1: see Histories
  };

  RaceDetector(VectorClocks& clocks, UndoLog& undo);

  /// Memory that has just been allocated has no past.
  void forget(Address start, std::size_t size);

  /// These return false for a race.
  bool access(int thread, Address word, Word mask, bool writes);
  bool access_atomically(int thread, Address atomic, Word mask, bool writes);
  /// The same, but they keep nothing.
  [[nodiscard]] bool follows(int thread, int other, Time time) const {
    return time <= clocks_.of(thread)[other];
  }
  [[nodiscard]] bool follows_atomic_accesses(int thread, Address word, Word mask,
                                             bool writes) const;
  Time tick(int thread) { return clocks_.tick(thread); }
  /// Keeps a use of a lock, which races only with other such uses.
  bool use_lock(int thread, Address lock);
  /// The end of a word's life counts as a write.
  bool end_life(int thread, Address word);

  [[nodiscard]] SyncObject* find_sync(Address object) const;
  SyncObject& sync_at(Address object);
  /// What has been released to an object; null if nothing has.
  [[nodiscard]] VectorClock* find_released(Address object) const {
    SyncObject* const sync = find_sync(object);
    return sync != nullptr ? &sync->released : nullptr;
  }
  VectorClock& released_to(Address object) { return sync_at(object).released; }

  /// None, one for the whole word, or one for each byte.
  [[nodiscard]] std::span<const Cell> cells_of(Address word) const;
  template <class Visit> void for_each_sync_object(Address word, Visit visit) const {
    for (std::uint32_t index = shadow_of(word).sync; index != 0; index = syncs_[index].next)
      visit(syncs_[index]);
  }

  /// These two go through all that are in use, in no particular order.
  template <class Visit> void for_each_word(Visit visit) const {
    for (std::uint32_t index = 1; index < used_.cells; ++index) {
      const Address word = cells_[index].word;
      if (shadow_of(word).cell != index) continue;
      const std::span<const Cell> cells = cells_of(word);
      visit(word, cells);
      index += cells.size() - 1;
    }
  }
  template <class Visit> void for_each_sync_object(Visit visit) const {
    for (const SyncObject& sync : std::span(syncs_, used_.syncs).subspan(1)) {
      if (find_sync(sync.address) == &sync) visit(sync);
    }
  }

private:
  /// Where the past of one word is. Index 0 is none.
  struct Shadow {
    std::uint32_t cell : 31;
    std::uint32_t by_byte : 1; // the word has eight cells in a row
    std::uint32_t sync;
  };

  struct alignas(word_size) Used {
    std::uint32_t cells = 1;
    std::uint32_t syncs = 1;
  };

  static constexpr std::size_t shadow_distance = std::bit_ceil(model_size);
  [[nodiscard]] static Shadow& shadow_of(Address address) {
    return *at<Shadow>(word_of(address) + shadow_distance);
  }
  [[nodiscard]] bool follows(int thread, const Cell& cell, bool writes) const;
  [[nodiscard]] bool follows_plain_accesses(int thread, Address word, Word mask, bool writes) const;
  bool access(Cell& cell, int thread, Time time, bool writes);
  void make_cells(Address word, bool by_byte);

  VectorClocks& clocks_;
  UndoLog& undo_;
  Cell* cells_;
  SyncObject* syncs_;
  Used used_;
};

} // namespace ctlpool::engine::cached
