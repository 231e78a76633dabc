#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/cached/search/state_space.hpp"

namespace ctlpool::engine::cached {

/// Decides when to try a memo beside the search of whole states, and whether it pays.
///
/// Learning a step costs several times as much as running it, and the share of steps that are new
/// falls as a search goes on. So a memo that fails gets a longer trial when the search has grown.
class MemoTrial {
public:
  enum class Verdict : std::uint8_t { undecided, pays, fails };

  MemoTrial(const StateSpace& space, std::uint64_t least_states)
      : space_(space), due_at_(least_states) {}

  /// Most of the states so far must be ones that could have been split.
  [[nodiscard]] bool is_due() const {
    return space_.splittable_states() >= due_at_ &&
           2 * space_.splittable_states() >= space_.whole_states();
  }

  void begin() {
    first_ = now();
    whole_ = {first_.work - in_trials_.work, first_.transitions - in_trials_.transitions};
  }
  void end() { in_trials_ = {now().work - whole_.work, now().transitions - whole_.transitions}; }
  void postpone() { due_at_ = 8 * space_.splittable_states(); }

  /// To adopt it is to start over, so the later that comes, the more it must save.
  [[nodiscard]] Verdict verdict() const {
    const double grace = least_grace + whole_.work / 20;
    const double work = now().work - first_.work;
    const double saved =
        (now().transitions - first_.transitions) * whole_.work / whole_.transitions - work;
    if (saved > std::max(grace, std::min(work, whole_.work / 4))) return Verdict::pays;
    // All the work of a trial that fails is lost, so it gets a small share of the search's.
    const double patience = least_grace + whole_.work / 16;
    const bool is_behind = work > patience && saved < -work / 8;
    return is_behind || work > (saved > 0 ? 8 : 3) * patience ? Verdict::fails : Verdict::undecided;
  }

private:
  // In steps of the real code.
  static constexpr double least_grace = 6000;

  struct Tally {
    double work = 0;
    double transitions = 0;
  };

  [[nodiscard]] Tally now() const {
    return {static_cast<double>(space_.work()), static_cast<double>(space_.transitions())};
  }

  const StateSpace& space_;
  std::uint64_t due_at_;
  Tally whole_;
  Tally in_trials_;
  Tally first_; // as this trial began
};

} // namespace ctlpool::engine::cached
