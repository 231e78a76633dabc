#pragma once

#include <array>
#include <optional>

#include "engine/cached/base/time_boxes.hpp"
#include "engine/cached/time/term.hpp"

namespace ctlpool::engine::cached {

/// A number in floating point that is made from one integer and from constants. Its value can be
/// worked out to the last bit, and never falls as the integer rises, or else never rises. The
/// whole seconds of a timespec may be added on the way, and must be settled first.
class Formula {
public:
  struct Step {
    Calculation kind = Calculation::convert; // `advance` adds the constant for each second
    NumberFormat result = NumberFormat::float64;
    bool constant_is_left = false;
    double constant = 0;

    bool operator==(const Step&) const = default;
  };

  explicit Formula(const Term& integer) : integer_(integer) {}

  /// None if that is too long.
  [[nodiscard]] std::optional<Formula> followed_by(const Step& step) const;
  [[nodiscard]] std::optional<Formula> with_seconds(const Term& seconds, double unit,
                                                    NumberFormat result) const;
  [[nodiscard]] const Term& seconds() const { return seconds_; }
  void settle_seconds(Int128 seconds) { seconds_ = Term::of(seconds); }
  [[nodiscard]] TimeVariables variables() const {
    return integer_.variables() | seconds_.variables();
  }
  [[nodiscard]] bool is_the_same_function_as(const Formula& other) const {
    return steps_ == other.steps_ && seconds_ == other.seconds_;
  }
  /// A term that is at most 0 just if the number is below the constant, or above it.
  [[nodiscard]] Term condition_for(bool is_below, double constant) const;

  bool operator==(const Formula&) const = default;

private:
  [[nodiscard]] long double value_at(Int128 integer) const;

  Term integer_;
  Term seconds_;
  std::size_t length_ = 0;
  std::array<Step, 6> steps_{};
};

/// How the number that a processor would hold may differ from its term.
struct Rounding {
  double absolute = 0; // the error is at most this,
  double relative = 0; // plus so much of the term's size
  /// Equal for numbers that the same instructions and constants have made from readings.
  std::uint64_t recipe = 0;
  bool is_monotonic = true; // when one reading changes, it never moves against its term
  bool keeps_sign = true;   // it is 0 if its term is, and never has the other sign
  bool keeps_whole_part = true;
  std::optional<Formula> formula{};

  /// Only whole numbers count as exact.
  [[nodiscard]] bool is_exact() const { return absolute == 0 && relative == 0; }
  bool operator==(const Rounding&) const = default;
};

} // namespace ctlpool::engine::cached
