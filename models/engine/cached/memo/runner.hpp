#pragma once

#include <cstdint>
#include <vector>

#include "engine/cached/memo/step_memo.hpp"
#include "engine/cached/stepping/stepper.hpp"

namespace ctlpool::engine::cached {

/// The run has halted, at the end of Runner::steps().
struct Halted {};
/// An assumption has been refuted, so nothing that was memoised holds.
struct Outdated {};

/// Runs the real code for a search that mostly does without it, and keeps the steps to where it is.
class Runner {
public:
  /// A state that the machine can return to.
  struct Bookmark {
    Stepper::Mark mark = 0;
    std::size_t steps = 0;
    std::uint64_t serial = 0;
    Lineup lineup{};
  };

  struct Place {
    Bookmark bookmark{};
    Parts parts{}; // not split if the state has to stay whole
  };

  /// What things cost, roughly, in memoised transitions.
  static constexpr std::uint64_t cost_of_a_step = 10;
  static constexpr std::uint64_t cost_of_a_fingerprint = 6;
  static constexpr std::uint64_t cost_of_a_split = 12;

  /// If it `audits`, a step that belies the memo is an error, and not a reason to do without.
  Runner(Stepper& stepper, bool audits) : stepper_(stepper), audits_(audits) {}

  [[nodiscard]] Stepper& stepper() const { return stepper_; }
  [[nodiscard]] bool audits() const { return audits_; }
  [[nodiscard]] std::uint64_t version() const { return version_; } // of the assumptions
  [[nodiscard]] Path& steps() { return steps_; }
  [[nodiscard]] std::uint64_t cost() const { return cost_; }
  void charge(std::uint64_t cost) { cost_ += cost; }

  void restart();
  /// The summaries must be settled.
  Bookmark here(const Lineup& lineup) {
    return {stepper_.mark(), steps_.size(), ++serial_, lineup};
  }
  void return_to(const Bookmark& bookmark) {
    stepper_.restore(bookmark.mark);
    steps_.resize(bookmark.steps);
    while (!trail_.empty() && trail_.back().to.steps > bookmark.steps) trail_.pop_back();
  }
  void require_same_assumptions() const {
    if (stepper_.assumptions_version() != version_) throw Outdated();
  }
  void step(Transition& transition);

  /// Of the present state.
  Place take_apart(PartTable& table, const std::optional<Lineup>& lineup);
  /// Returns to a bookmark of `parts`. The split lasts until the machine is far from there.
  const Split& look_at(PartTable& table, const Bookmark& at, const Parts& parts);
  /// The last take_apart()'s.
  [[nodiscard]] const Split& last_split() const { return kept_at(steps_.size()).split; }

  /// The machine has come to `to` by a step with this effect, which replay() need not take again.
  void note_way(const Bookmark& from, std::uint32_t mover, EffectId effect, const Bookmark& to) {
    trail_.emplace_back(from.serial, mover, effect, to);
  }
  /// Takes the step that has this effect, from a bookmark of `parts`, and applies it to those.
  Bookmark replay(StepMemo& memo, const Bookmark& from, std::uint32_t mover, EffectId effect,
                  Parts& parts);
  /// The real code has not done what the memo says.
  [[noreturn]] void belie(const char* what);

private:
  struct Way {
    std::uint64_t from; // a serial
    std::uint32_t mover;
    EffectId effect;
    Bookmark to;
  };

  struct KeptSplit {
    std::uint64_t serial = 0;
    Split split;
  };

  [[nodiscard]] const KeptSplit& kept_at(std::size_t steps) const {
    return splits_[steps % splits_.size()];
  }
  Parts split_at(PartTable& table, const Bookmark& present);
  Bookmark run_again(StepMemo& memo, const Bookmark& from, std::uint32_t mover, EffectId effect,
                     const Parts& after);

  Stepper& stepper_;
  bool audits_;
  Path steps_;
  std::vector<Way> trail_; // of the steps on the way to the present state
  std::vector<KeptSplit> splits_{32};
  std::uint64_t version_ = 0;
  std::uint64_t serial_ = 0;
  std::uint64_t cost_ = 0;
};

} // namespace ctlpool::engine::cached
