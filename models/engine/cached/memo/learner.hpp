#pragma once

#include <cstdint>
#include <vector>

#include "engine/cached/memo/runner.hpp"

namespace ctlpool::engine::cached {

/// Runs a thread's next step in each of its ways, finds out what that rests on, and memoises it.
class Learner {
public:
  Learner(Runner& runner, StepMemo& memo) : runner_(runner), memo_(memo) {}

  /// `at` is a bookmark of `parts`. If the step is known, this is its audit.
  StepMemo::EntryId learn(const Runner::Bookmark& at, const Parts& parts, std::uint32_t mover);

private:
  bool watch_all_ways(const Runner::Bookmark& at, std::uint32_t mover, StepMemo::Entry& entry);
  bool watch(const Runner::Bookmark& at, Transition& transition, StepMemo::Entry& entry);
  [[nodiscard]] Word released_blocks(int slot) const;
  [[nodiscard]] bool keeps_loose_blocks(int slot) const;
  bool add_effects(const Parts& parts, std::uint32_t mover, StepMemo::Entry& entry);
  void compare(const StepMemo::Entry& known, const StepMemo::Entry& now, const Parts& parts,
               std::uint32_t mover);

  Runner& runner_;
  StepMemo& memo_;
  const Split* before_ = nullptr;
  Runner::Bookmark last_reached_;
  std::vector<SharedNumber> numbers_; // the new one of each shared node
  std::vector<Sighting> sightings_;
  std::vector<Touch> touches_; // of them all
};

} // namespace ctlpool::engine::cached
