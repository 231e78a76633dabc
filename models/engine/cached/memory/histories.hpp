#pragma once

#include <optional>
#include <span>

#include "engine/cached/base/operands.hpp"
#include "engine/cached/memory/race_detector.hpp"

namespace ctlpool::engine::cached {

/// One store to an atomic, among the others in their modification order.
struct Store {
  Store* older;
  Store* newer;
  /// These three are filled in once a newer store takes over the atomic's memory and its clock.
  Word value;
  VectorClock released;
  Word is_undefined;

  VectorClock seen; // when each thread first wrote or read it
  int writer;
  Time time; // 0 for the value from before the first store that was kept
  MemoryOrder order;
  bool is_update; // so nothing may come between it and the older one
  bool is_in_sc_order;
  std::optional<std::size_t> event; // its place in a traced run

  /// What comes before it in the order of seq_cst operations: see ScOrder.
  struct Past {
    VectorClock up_to_write; // joins the clocks of the accesses so far
    VectorClock up_to_reads;
    VectorClock sc_accesses; // each thread's latest, up to the reads
  } past;
};

/// The stores to one atomic on this schedule.
struct History {
  Address atomic;
  Word size;
  Store* newest;
  Store* oldest; // no thread can get at those before it

  [[nodiscard]] Word value_of(const Store& store) const {
    return &store == newest ? read_bytes(atomic, size) : store.value;
  }
  /// Whether the store is an update that left the value as it was.
  [[nodiscard]] bool only_repeats(const Store& store) const {
    return store.is_update && store.older != nullptr && value_of(store) == store.older->value;
  }
  /// The newest store that passes the test, or else the oldest.
  template <class Test> [[nodiscard]] Store& newest_that(Test test) const {
    Store* store = newest;
    while (store != oldest && !test(*store)) store = store->older;
    return *store;
  }
};

/// Keeps the stores that a thread may still read, or put its own before. What a thread may no
/// longer read follows from its vector clock, so whatever orders two threads also carries that.
class Histories {
public:
  Histories(VectorClocks& clocks, RaceDetector& races, UndoLog& undo)
      : clocks_(clocks), races_(races), undo_(undo) {}

  /// Null if there is none, or one of another size.
  [[nodiscard]] History* find(Address atomic, std::size_t size) const;
  History& start(Address atomic, std::size_t size);
  /// Whether another history has some of its bytes.
  [[nodiscard]] bool overlaps_another(Address atomic, std::size_t size) const;
  /// Those of blocks that have ended too.
  [[nodiscard]] std::span<History> all() const { return {histories_, used_.histories}; }
  [[nodiscard]] std::span<Store> stores() const { return {stores_, used_.stores}; }

  [[nodiscard]] const VectorClock& released_by(const History& history, const Store& store) const {
    return &store == history.newest ? *races_.find_released(history.atomic) : store.released;
  }
  [[nodiscard]] bool is_seen_by(const Store& store, const VectorClock& clock) const {
    return clocks_.knows_any(clock, store.seen);
  }
  void note_seen(Store& store, int thread, Time time) {
    if (store.seen[thread] == never) clocks_.set(store.seen[thread], time);
  }

  /// Puts a new store right after `older`, and leaves its value and its clock to the caller.
  Store& insert(History& history, Store& older, bool older_is_undefined);
  void forget_before(History& history, Store& oldest);

private:
  struct alignas(word_size) Used {
    std::uint32_t histories = 0;
    std::uint32_t stores = 0;
  };

  Store& new_store();

  VectorClocks& clocks_;
  RaceDetector& races_;
  UndoLog& undo_;
  History* histories_ = nullptr;
  Store* stores_ = nullptr;
  Used used_;
};

} // namespace ctlpool::engine::cached
