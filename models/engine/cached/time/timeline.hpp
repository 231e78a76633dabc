#pragma once

#include <deque>

#include "engine/cached/threads/execution.hpp"
#include "engine/cached/time/close_calls.hpp"
#include "engine/cached/time/thresholds.hpp"
#include "engine/cached/time/witness.hpp"

namespace ctlpool::engine::cached {

/// What the run has settled so far about the readings that the program holds.
///
/// It keeps two zones. The exact one answers every question, so a schedule never depends on what
/// the search has learned. The wide one, whose bounds are rounded to thresholds, goes into the
/// state. The search assumes that both give the same answers, and learns new thresholds when they
/// do not.
class Timeline {
public:
  Timeline(UndoLog& undo, Execution& execution, Assumptions& assumptions, Nanoseconds longest_run)
      : undo_(undo), execution_(execution), assumptions_(assumptions), thresholds_(assumptions),
        longest_run_(longest_run) {}

  void restart() {
    witness_.restart();
    version_ = assumptions_.version();
  }
  [[nodiscard]] Thresholds& thresholds() { return thresholds_; }
  /// Whether it takes luck for little time to have passed, if the thresholds shorten sleeps.
  void doubt_haste(bool doubts) { doubts_haste_ = doubts; }
  [[nodiscard]] const Witness& witness() const { return witness_; }
  /// Other than the permanent ones.
  [[nodiscard]] TimeVariables variables() const {
    return known().exact.variables() & ~permanent_times;
  }
  /// The share of the state. 0 if nothing is known.
  [[nodiscard]] Word hash(TimeVariables held) const;
  [[nodiscard]] bool is_untouched() const { return depth_ == 0; }

  // See search/rounding_trial.hpp.
  void ignore_rounding() { assumptions_.refute(Assumption::no_time_is_rounded); }
  [[nodiscard]] bool has_ignored_rounding() const {
    return !assumptions_.holds(Assumption::no_time_is_rounded);
  }
  void follow_rounding() { follows_rounding_ = true; }
  [[nodiscard]] bool follows_rounding() const { return follows_rounding_; }

  /// How far apart the term's moments may be, where that matters: to an integer that could wrap
  /// round, and to the error of floating point.
  [[nodiscard]] Nanoseconds horizon_for(const Term& term) const;
  [[nodiscard]] Nanoseconds grain(TimeVariable x, TimeVariable y) const {
    return known().exact.grain(x, y);
  }

  void add_uptime(Nanoseconds duration) {
    if (keeps_witness()) witness_.add_uptime(duration);
  }

  /// Comes before the calls below, once in each operation. New variables are of this site.
  void begin(TimeVariables held, TimeSite site);

  Term read(bool is_shown);
  /// Of a clock that may have been set to any time since the last one.
  Term read_settable();
  /// No later reading is below the term.
  void pass(const Term& deadline);

  /// Whether the term is at most 0. If it may be and may not, the search tries both.
  bool decide(const Term& term);
  /// The search tries both answers, unless earlier ones settle it.
  bool decide_close_call(const CloseCall& call);
  /// Whether it is at most 0 for sure.
  bool is_certain(const Term& term);
  /// A trace may be shown only for times at which the term is at most 0.
  void rely_on(const Term& term);

  /// The value of a whole difference that has only a few left. The search tries each.
  std::optional<Int128> settle(const Term& term);
  /// The greatest whole number that is not above the term.
  Term floor(const Term& term);
  /// A new variable for `variable + step`.
  TimeVariable move(TimeVariable variable, Nanoseconds step);
  /// A new variable that is at most so far from it.
  TimeVariable blur(TimeVariable variable, Nanoseconds distance);

private:
  /// Whether a new bound becomes a threshold at once, or only when an answer depends on it.
  enum class Keeps : std::uint8_t { in_the_state, if_needed };

  struct Knowledge {
    Zone exact;
    Zone wide;
    std::vector<Term> answers; // the terms that were decided to be at most 0, and fit no zone
    CloseCalls close_calls;
    Nanoseconds stretched_run = 0; // the horizon, once the program has waited for half of it
    std::size_t derivation_count = 1;
    int overlooked = 0; // the times that `exact` was replaced with `wide`
  };

  [[nodiscard]] const Knowledge& known() const { return history_[depth_]; }
  [[nodiscard]] bool keeps_witness() const { return execution_.mode().unreduced; }
  /// The wide zone may lack thresholds that are known by now, and the search will start over.
  [[nodiscard]] bool is_stale() const { return assumptions_.version() != version_; }
  Knowledge& edit();
  TimeVariable free_variable();
  TimeVariable add_derived(TimeVariable base, Nanoseconds grain);
  void constrain(TimeVariable x, TimeVariable y, Int128 bound);
  void narrow(const Term& term, Keeps keeps);
  void keep_in_state(TimeVariable x, TimeVariable y, Nanoseconds bound);
  void widen();
  void assume(const Term& term, Keeps keeps);
  [[nodiscard]] Derivations reasons_for(const Term& term) const;
  [[nodiscard]] bool is_lost_by_widening(const Term& term) const;
  bool overlooks(const Term& term);
  [[nodiscard]] bool grows_with_time(const Term& term) const;
  Term simplified(Term term);
  [[nodiscard]] Term whole_part(const Term& term) const;

  UndoLog& undo_;
  Execution& execution_;
  Assumptions& assumptions_;
  Thresholds thresholds_;
  Nanoseconds longest_run_;
  std::deque<Knowledge> history_{1}; // an entry for each operation on the path that changed it
  std::size_t depth_ = 0;
  std::uint64_t version_ = 0; // of the assumptions, when the run began
  bool is_saved_ = false;
  bool doubts_haste_ = true;
  bool follows_rounding_ = false;
  TimeSite site_ = 0;
  Derivations derivations_{1};
  Witness witness_;
};

} // namespace ctlpool::engine::cached
