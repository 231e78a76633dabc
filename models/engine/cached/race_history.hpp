#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "engine/cached/hasher.hpp"

namespace ctlpool::engine::cached {

/// Hashes all that vector clocks can still decide, free of their timestamps: for each access that
/// some thread is not ordered after, which clocks know of it. Threads and holders come first.
template <int Width> class RaceHistory {
public:
  using Time = std::uint64_t;

  struct Holder {
    Word name;
    const Time* clock;
  };
  using Holders = std::vector<Holder>;

  explicit RaceHistory(Holders& storage) : holders_(storage) {
    holders_.clear();
    known_to_all_.fill(std::numeric_limits<Time>::max());
  }

  void add_thread(const Time* clock) {
    add_holder(~Word{holders_.size()}, clock);
    for (int slot = 0; slot < Width; ++slot)
      known_to_all_[slot] = std::min(known_to_all_[slot], clock[slot]);
  }

  /// A clock that can pass on what it knows: an atomic's, a lock's or a fence's.
  void add_holder(Word name, const Time* clock) {
    holders_.push_back({Hasher::of(name, 1), clock});
  }

  /// The last read and the last write of one place, by each slot.
  void add_accesses(Word place, const Time* reads, const Time* writes) {
    for (int slot = 0; slot < Width; ++slot) {
      // Whatever races with a read also races with a later write by the same thread.
      if (reads[slot] > writes[slot]) add_access(2 * place, slot, reads[slot]);
      add_access(2 * place + 1, slot, writes[slot]);
    }
  }

  [[nodiscard]] Word value() const { return sum_; }

private:
  void add_access(Word access, int slot, Time time) {
    if (time <= known_to_all_[slot]) return;
    Word knowers = 0;
    for (const Holder& holder : holders_) knowers += holder.clock[slot] >= time ? holder.name : 0;
    sum_ += Hasher::of(access, knowers);
  }

  Holders& holders_;
  std::array<Time, Width> known_to_all_{};
  Word sum_ = 0;
};

} // namespace ctlpool::engine::cached
