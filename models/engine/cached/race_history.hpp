#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "engine/cached/hasher.hpp"
#include "engine/cached/thread.hpp"

namespace ctlpool::engine::cached {

/// Hashes all that vector clocks can still decide, free of their timestamps: for each access that
/// some thread is not ordered after, which clocks know of it. Call the methods in their order.
template <int Width> class RaceHistory {
public:
  using Time = std::uint64_t;
  using Times = std::array<Time, Width>;

  /// For each slot: the latest of its times, and the latest that every thread knows of.
  void restart(const Times& latest, const Times& known_to_all) {
    known_to_all_ = known_to_all;
    open_slots_ = {};
    sum_ = 0;
    for (int slot = 0; slot < Width; ++slot) {
      if (latest[slot] > known_to_all[slot]) open_slots_.add(slot);
      knowers_[slot].clear();
      last_[slot] = {};
    }
  }

  /// That of a thread, a fence, an atomic or a lock.
  void add_clock(Word name, const Time* clock) {
    for (const int slot : open_slots_) {
      if (clock[slot] > known_to_all_[slot])
        knowers_[slot].push_back({clock[slot], Hasher::of(name)});
    }
  }

  /// The last read and the last write of one place, by each slot.
  void add_accesses(Word place, const Time* reads, const Time* writes) {
    for (const int slot : open_slots_) {
      // Whatever races with a read also races with a later write by the same thread.
      if (reads[slot] > std::max(writes[slot], known_to_all_[slot]))
        sum_ += Hasher::of(2 * place + knowers_of(slot, reads[slot]));
      if (writes[slot] > known_to_all_[slot])
        sum_ += Hasher::of(2 * place + 1 + knowers_of(slot, writes[slot]));
    }
  }

  [[nodiscard]] Word value() const { return sum_; }

private:
  struct Knower {
    Time time;
    Word name;
  };

  /// An answer, which holds for the times in (after, until].
  struct Answer {
    Time after;
    Time until;
    Word names;
  };

  Word knowers_of(int slot, Time time) {
    Answer& answer = last_[slot];
    if (answer.after < time && time <= answer.until) return answer.names;
    answer = {0, ~Time{0}, 0};
    for (const Knower& knower : knowers_[slot]) {
      if (knower.time < time) {
        answer.after = std::max(answer.after, knower.time);
      } else {
        answer.until = std::min(answer.until, knower.time);
        answer.names += knower.name;
      }
    }
    return answer.names;
  }

  Times known_to_all_{};
  ThreadSet open_slots_;
  std::array<std::vector<Knower>, Width> knowers_;
  std::array<Answer, Width> last_{};
  Word sum_ = 0;
};

} // namespace ctlpool::engine::cached
