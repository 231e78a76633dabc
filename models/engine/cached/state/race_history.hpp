#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/cached/base/thread_set.hpp"
#include "engine/cached/memory/memory.hpp"

namespace ctlpool::engine::cached {

/// Hashes all that the vector clocks can still decide, free of their times: for each access that
/// some thread is not ordered after, which clocks know of it.
class RaceHistory {
public:
  struct Stretch {
    Address start;
    std::size_t size;
    Word name; // of its first byte, whatever its address
  };

  explicit RaceHistory(const Memory& memory) : memory_(memory) {}

  /// Threads go by their places in the list.
  Word hash(std::span<const int> threads, std::span<const Stretch> stretches);

private:
  struct Knower {
    Time time;
    Word name;
  };

  /// The clocks that know of each time in (after, until].
  struct Answer {
    Time after;
    Time until;
    Word names;
  };

  void restart(std::span<const int> threads);
  void add_clock(Word name, const VectorClock& clock);
  void add_access(Word name, int slot, Time time);
  void add_cell(Word place, const RaceDetector::Cell& cell);
  void add_atomic(Word place, const RaceDetector::SyncObject& atomic);
  Word knowers_of(int slot, Time time);

  const Memory& memory_;
  VectorClock known_to_all_{};
  ThreadSet open_slots_; // those with an event that is not known to all
  std::array<std::vector<Knower>, max_threads> knowers_;
  std::array<Answer, max_threads> last_answers_{};
  Word sum_ = 0;
};

} // namespace ctlpool::engine::cached
