#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "engine/cached/memo/learner.hpp"
#include "engine/cached/search/branching.hpp"

namespace ctlpool::engine::cached {

/// The states of a program as a depth-first search sees them: a path, and the transitions out of
/// its last state.
///
/// A state is split into parts where it can be, and its transitions then come from a memo. The
/// machine stays behind on the path, and catches up only for a step that has to be run. Every step
/// out of a whole state has to. Its methods throw Halted and Outdated.
class StateSpace {
public:
  /// Where a transition has led. What it points to lasts until the path or the machine moves.
  struct Arrival {
    Word fingerprint = 0; // 0 for the end of a run
    const SubjectOrder* order = nullptr;
    const Outcome* recorded = nullptr;
    bool was_lucky = false;
    bool is_excused = false;
  };

  StateSpace(Stepper& stepper, std::size_t most_bytes, bool audits)
      : stepper_(stepper), runner_(stepper, audits), most_bytes_(most_bytes) {}

  /// Arrives at the first state, with an empty path. Arrivals will be looked for in `table`.
  void restart(const StateTable& table);
  /// Cuts the path back to the first state, whose transitions start again.
  void return_to_start();
  /// Takes the next transition out of the last state of the path, if there is one.
  bool next() {
    const Frame& frame = frames_.back();
    if (successors_.size() == frame.first_successor) return run_next();
    arrive_by_memo(frame);
    return true;
  }
  [[nodiscard]] const Arrival& arrival() const { return arrival_; }

  /// These two follow an arrival. The first adds the state to the path; `shuffle` varies the order
  /// of its transitions. The second is for a known state, whose steps all were taken if
  /// `is_finished`.
  void enter(std::uint32_t shuffle);
  void meet_again(bool is_finished) {
    if (was_run_) look_ahead_for_races(is_finished);
  }
  void leave();

  /// To the last state of the path, or else to where the run has halted.
  Path steps_to_last_state();
  /// A transition that the search has taken before is no longer there.
  [[noreturn]] void lose_the_way();
  [[nodiscard]] Finding halt() { return {runner_.steps(), stepper_.halt()}; }

  /// The work so far, in steps of the real code.
  [[nodiscard]] std::uint64_t work() const { return runner_.cost() / cost_of_a_transition; }
  [[nodiscard]] std::uint64_t transitions() const { return transitions_; }

  /// Of those that were entered while none was split: all, and those that could have been.
  [[nodiscard]] std::uint64_t whole_states() const { return whole_states_; }
  [[nodiscard]] std::uint64_t splittable_states() const { return splittable_states_; }
  /// It takes effect at the next restart(), and gives states other fingerprints.
  void set_splitting(bool splits) { splits_ = splits; }
  [[nodiscard]] bool splits() const { return splits_; }

private:
  static constexpr std::uint64_t cost_of_a_transition =
      Runner::cost_of_a_step + Runner::cost_of_a_fingerprint;
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  struct Hop {
    std::uint32_t mover;
    EffectId effect;
  };

  /// A memoised step, and the loads that are taken early after it.
  struct Successor {
    Word fingerprint;
    Hop hop;
    std::uint32_t detail; // `none` if the step is plain, and keeps the order of the subjects
    bool was_lucky;
    bool is_excused;
  };

  /// Most successors are known states, so a plain one gets its parts only when it is entered.
  struct Detail {
    Parts parts;
    std::uint32_t first_early_load;
    std::uint32_t early_load_count = 0;
    SubjectOrder order{};
    std::optional<Outcome> recorded{};
  };

  struct Frame {
    Parts parts;
    SubjectOrder order;
    Successor way_in; // unless the step was run
    std::uint32_t first_successor;
    std::uint32_t first_detail;
    std::uint32_t first_early_load;
  };

  /// A frame at which the machine has been.
  struct Stay {
    Runner::Bookmark bookmark;
    Branching to_run{0, {}};
  };

  struct Memo {
    Memo(Runner& runner, std::size_t most_bytes) : steps(most_bytes), learner(runner, steps) {}
    StepMemo steps;
    Learner learner;
  };

  void arrive_by_memo(const Frame& frame);
  bool run_next();
  void arrive_by_running();
  void look_ahead_for_races(bool is_explored);
  void run_every_step(std::uint32_t shuffle);
  void expand(std::uint32_t shuffle);
  void run_steps_of(ThreadSet movers);
  void add_successor(Hop hop, const PartTable::Survey& survey);
  Word add_detail(Hop hop);
  bool take_early(Hop first, std::uint32_t loader, const TouchFilter& trailing);
  void take(Hop hop, Detail& detail);
  Runner::Bookmark replay(Runner::Bookmark from, Parts parts, Hop first,
                          std::span<const Hop> early_loads);
  [[nodiscard]] std::span<const Hop> early_loads_of(const Detail& detail) const;
  const Runner::Bookmark& catch_up();

  Stepper& stepper_;
  Runner runner_;
  std::size_t most_bytes_;
  const StateTable* table_ = nullptr;
  bool splits_ = false;
  std::unique_ptr<Memo> memo_;
  std::uint64_t version_of_memo_ = 0;

  std::vector<Frame> frames_;
  std::vector<Stay> stays_;           // for the first so many frames
  std::vector<Successor> successors_; // that are yet to be taken, from the last
  std::vector<Detail> details_;
  std::vector<Hop> early_loads_;

  Arrival arrival_;
  bool was_run_ = true; // the step to it
  Successor way_in_{};  // if not
  Runner::Place run_to_;
  SubjectOrder order_run_to_;

  std::uint64_t transitions_ = 0;
  std::uint64_t whole_states_ = 0;
  std::uint64_t splittable_states_ = 0;
};

} // namespace ctlpool::engine::cached
