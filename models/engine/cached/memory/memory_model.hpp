#pragma once

#include <array>

#include "engine/cached/base/operands.hpp"
#include "engine/cached/memory/sc_order.hpp"

namespace ctlpool::engine::cached {

/// What atomic operations write, and what they order. Happens-before follows the real orders and
/// fences, as C++20 defines them.
class MemoryModel {
public:
  /// What a thread's weak operations have left for its fences, and the reverse.
  struct Fences {
    VectorClock unacquired; // what the next acquire fence will learn
    VectorClock released;   // what the last release fence knew
  };

  /// An atomic operation, once it is known what it reads.
  struct Access {
    int thread;
    Address atomic;
    std::size_t size;
    MemoryOrder order;
    bool reads;
    bool writes;
    History* history = nullptr; // null if none is kept
    Store* store = nullptr;     // the one that it reads, or goes right after
    bool is_in_sc_order = true; // a library's weaker operation has no part in that

    [[nodiscard]] bool is_stale() const { return store != nullptr && store->newer != nullptr; }
  };

  MemoryModel(VectorClocks& clocks, RaceDetector& races, UndoLog& undo)
      : histories(clocks, races, undo), sc_order(clocks, histories, undo), clocks_(clocks),
        races_(races) {}

  [[nodiscard]] static Word latest(Address atomic, std::size_t size) {
    return read_bytes(atomic, size);
  }

  /// Comes before each atomic operation.
  void begin_event(int thread, Address object) {
    if (follows_sc_order) [[unlikely]]
      sc_order.begin_event(thread, object);
  }
  [[nodiscard]] bool allows(const Access& access) const {
    return !follows_sc_order || sc_order.allows(plan(access), *access.store);
  }
  /// Whether the access sees a store, or acquires a past, that its thread did not know.
  [[nodiscard]] bool is_news(const Access& access) const;
  /// The access's first half. Returns the store that it makes, if that is kept.
  Store* read(const Access& access, bool newest_is_undefined);
  /// Its second. The caller has made sure that the bytes are alive, and saved them.
  void write(const Access& access, Store* made, Word value);
  void fence(int thread, MemoryOrder order);

  /// For locks, and for the ends of threads.
  void acquire(int thread, Address object);
  void release(int thread, Address object);
  void fork(int parent, int child);

  [[nodiscard]] const Fences& fences_of(int thread) const { return fences_[thread]; }

  Histories histories;
  ScOrder sc_order;
  bool follows_sc_order = false; // if not, it is that of the schedule

private:
  [[nodiscard]] ScOrder::Plan plan(const Access& access) const;
  Store* keep(const Access& access, bool newest_is_undefined);
  void learn(int thread, const VectorClock* released, MemoryOrder order);

  VectorClocks& clocks_;
  RaceDetector& races_;
  std::array<Fences, max_threads> fences_{};
};

} // namespace ctlpool::engine::cached
