#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace ctlpool::engine::cached {

/// The answers to the choices that one step meets. They count up like an odometer, so running the
/// step again with each reading tries every combination.
struct Choices {
  static constexpr int capacity = 15;

  std::uint8_t given = 0; // answers fixed in advance; the others are 0
  std::uint8_t met = 0;
  std::array<std::uint8_t, capacity> answers{};
  std::array<std::uint8_t, capacity> counts{};

  bool advance() {
    for (given = met; given > 0; --given) {
      if (++answers[given - 1] < counts[given - 1]) return true;
    }
    return false;
  }
};

/// One step: which thread takes it, and how its choices are answered.
struct Transition {
  /// With the choices that it has met fixed, so that it can be taken again.
  [[nodiscard]] Transition as_taken() const {
    Transition taken = *this;
    taken.choices.given = choices.met;
    return taken;
  }

  int thread = 0;
  Choices choices{};
  bool is_early = false; // it starts with a load that is taken before its time: see EarlyLoads
  int behind = 0;        // for an unreduced step: see Move
};

/// The steps that lead from the start to some state.
using Path = std::vector<Transition>;

} // namespace ctlpool::engine::cached
