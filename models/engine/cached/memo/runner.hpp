#pragma once

#include <cstdint>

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
  }
  void require_same_assumptions() const {
    if (stepper_.assumptions_version() != version_) throw Outdated();
  }
  void step(Transition& transition);

  /// Not split if the state has to stay whole.
  Parts take_apart(PartTable& table, const std::optional<Lineup>& lineup, Split& split);
  /// Takes the step that has this effect, from a bookmark of `parts`, and applies it to those.
  Bookmark replay(StepMemo& memo, const Bookmark& from, std::uint32_t mover, EffectId effect,
                  Parts& parts);
  /// The real code has not done what the memo says.
  [[noreturn]] void belie(const char* what);

private:
  Stepper& stepper_;
  bool audits_;
  Path steps_;
  Split split_;
  std::uint64_t version_ = 0;
  std::uint64_t serial_ = 0;
  std::uint64_t cost_ = 0;
};

} // namespace ctlpool::engine::cached
