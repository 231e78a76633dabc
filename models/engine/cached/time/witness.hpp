#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "engine/cached/time/term.hpp"

namespace ctlpool::engine::cached {

/// All that one run has assumed about time, with nothing forgotten or approximated. A fault is real
/// only if some readings of the clock satisfy it all.
class Witness {
public:
  Witness() { restart(); }
  void restart();

  /// `is_shown`: the program asked for it, and not a sleep or a wait.
  void add_reading(TimeVariable variable, bool is_shown);
  /// One that no sleep and no other reading has a say in.
  void add_settable_reading(TimeVariable variable);
  /// The variable lies a multiple of `grain` from `base`, and the facts that follow say which.
  void add_derived(TimeVariable variable, TimeVariable base, Nanoseconds grain);
  /// The term is at most 0.
  void add_fact(const Term& term) { facts_.push_back(fact_of(term)); }
  /// No later reading is below the term.
  void add_deadline(const Term& term);

  /// Later readings come so much later after the start. Sleeps that overlap count in full, which is
  /// safe.
  void add_uptime(Nanoseconds duration) {
    uptime_ = std::min(uptime_ + duration, longest_time / 2);
  }

  /// Values for the readings that are shown; none if so many steps of search find none.
  [[nodiscard]] std::optional<std::vector<Nanoseconds>>
  find_readings(std::int64_t effort = 3'000'000) const;

private:
  /// The index of a moment. Unlike a TimeVariable, it is never used again.
  using Serial = std::size_t;

  struct Moment {
    Serial base = 0;
    Nanoseconds grain = 1;
    bool is_reading = false;
    bool is_shown = false;
  };
  /// constant + the sum of factor * moment <= 0
  struct Fact {
    std::vector<std::pair<Serial, Int128>> factors;
    Int128 constant;
  };
  class Attempt;

  [[nodiscard]] Fact fact_of(const Term& term) const;

  Nanoseconds uptime_ = 0;
  std::vector<Moment> moments_;
  std::vector<Fact> facts_;
  std::vector<std::pair<Fact, std::int64_t>> deadlines_; // each with its divisor
  std::array<Serial, most_time_variables> serial_of_{};
};

} // namespace ctlpool::engine::cached
