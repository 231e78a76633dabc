#pragma once

#include <algorithm>
#include <array>

#include "engine/cached/base/reach.hpp"
#include "engine/cached/memo/parts.hpp"

namespace ctlpool::engine::cached {

/// What a step rests on beside the shared part and its own thread's. The other threads that come
/// into it are *involved*.
struct Scope {
  /// Shared blocks that may have become loose, or some thread's own. Which, depends on who else
  /// points to them. So such a thread is involved with its whole part.
  Word released = 0;
  /// These are involved only with their looks.
  Glance glance = Glance::nobody;

  [[nodiscard]] Scope with(const Scope& other) const {
    return {released | other.released, std::max(glance, other.glance)};
  }
  [[nodiscard]] bool covers(const Scope& other) const { return with(other) == *this; }
  bool operator==(const Scope&) const = default;

  [[nodiscard]] bool takes_all_of(const PartTable::Own& other) const {
    return (other.links & released) != 0;
  }
  /// What that thread adds to the step's key; 0 if it is not involved.
  [[nodiscard]] Word share_of(const PartTable::Own& other) const {
    // None of this can be predicted, so it takes no branch.
    const bool is_seen = glance >= (other.waits ? Glance::waiters : Glance::everybody);
    const Word look = other.look & -static_cast<Word>(is_seen);
    return look ^ ((look ^ other.hash) & -static_cast<Word>(takes_all_of(other)));
  }
};

/// The positions of the involved threads, in an order that is the same in all states with one key.
class Involved {
public:
  Involved(const PartTable& table, const Parts& parts, std::uint32_t mover, const Scope& scope) {
    std::array<Word, Parts::most_threads> shares{};
    for (std::uint32_t position = 0; position < parts.count; ++position) {
      const Word share = scope.share_of(table.own(parts.owns[position]));
      if (share == 0 || position == mover) continue;
      std::size_t place = count_++;
      for (; place > 0 && shares[place - 1] > share; --place) {
        shares[place] = shares[place - 1];
        positions_[place] = positions_[place - 1];
      }
      shares[place] = share;
      positions_[place] = static_cast<std::uint8_t>(position);
    }
  }

  [[nodiscard]] std::size_t size() const { return count_; }
  [[nodiscard]] std::uint32_t operator[](std::size_t index) const { return positions_[index]; }

private:
  std::array<std::uint8_t, Parts::most_threads> positions_{};
  std::size_t count_ = 0;
};

} // namespace ctlpool::engine::cached
