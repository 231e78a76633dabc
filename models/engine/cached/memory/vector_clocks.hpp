#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "engine/cached/base/undo_log.hpp"
#include "engine/engine.hpp"

namespace ctlpool::engine::cached {

/// Counts the events of one thread slot. 0 is before the first.
using Time = std::int32_t;
inline constexpr Time never = INT32_MAX;

/// For each slot, the latest of its events that is known.
struct alignas(word_size) VectorClock : std::array<Time, max_threads> {};

/// Happens-before along the current schedule: each thread's clock, and the arithmetic on clocks.
/// All of it is undone by backtracking.
class VectorClocks {
public:
  explicit VectorClocks(UndoLog& undo) : undo_(undo) {}

  /// Comes before a thread's first event in a step, and saves its clock.
  void begin_turn(int thread) { save(threads_[thread]); }

  [[nodiscard]] const VectorClock& of(int thread) const { return threads_[thread]; }
  /// Gives the running thread's next event its time.
  Time tick(int thread) { return ++threads_[thread][thread]; }

  void acquire(int thread, const VectorClock& from) { join(threads_[thread], from); }
  void release(int thread, VectorClock& to) {
    tick(thread);
    merge(to, threads_[thread]);
  }
  void fork(int parent, int child) {
    width_ = std::max(width_, (child / lanes + 1) * lanes);
    release(parent, threads_[child]);
    tick(child);
  }

  /// Orders the running thread and a stopped one after each other's past.
  void meet(int running, int stopped) {
    release(running, threads_[stopped]);
    acquire(running, threads_[stopped]);
  }

  void merge(VectorClock& into, const VectorClock& from) {
    save(into);
    join(into, from);
  }
  /// For a clock that backtracking need not restore.
  void join(VectorClock& __restrict into, const VectorClock& __restrict from) const {
    for_each_slot([&](int slot) { into[slot] = std::max(into[slot], from[slot]); });
  }
  void clear(VectorClock& clock) {
    save(clock);
    for_each_slot([&](int slot) { clock[slot] = 0; });
  }
  void set(Time& entry, Time time) {
    undo_.save_around(address_of(&entry), sizeof entry);
    entry = time;
  }

  /// Whether all these events happen before the thread's next.
  [[nodiscard]] bool knows(int thread, const VectorClock& events) const {
    return covers(threads_[thread], events);
  }
  [[nodiscard]] bool covers(const VectorClock& clock, const VectorClock& events) const {
    Time ahead = 0;
    for_each_slot([&](int slot) { ahead |= clock[slot] - events[slot]; });
    return ahead >= 0;
  }
  /// Whether the clock knows of any of them.
  [[nodiscard]] bool knows_any(const VectorClock& clock, const VectorClock& events) const {
    Time ahead = -1;
    for_each_slot([&](int slot) { ahead &= clock[slot] - events[slot]; });
    return ahead >= 0;
  }
  /// Whether all that was ever done in the slot `other` happens before the thread's next event.
  [[nodiscard]] bool follows(int thread, int other) const {
    return threads_[other][other] <= threads_[thread][other];
  }

  /// No slot from here on has been used.
  [[nodiscard]] int width() const { return width_; }

private:
  static constexpr int lanes = 8; // slots that the processor handles at once

  template <class Visit> void for_each_slot(Visit visit) const {
    for (int first = 0, width = width_; first < width; first += lanes) {
      for (int lane = 0; lane < lanes; ++lane) visit(first + lane);
    }
  }
  void save(const VectorClock& clock) {
    if (width_ == lanes) undo_.save(&clock, lanes * sizeof(Time));
    else undo_.save(clock);
  }

  UndoLog& undo_;
  int width_ = lanes;
  std::array<VectorClock, max_threads> threads_{};
};

} // namespace ctlpool::engine::cached
