#pragma once

#include <array>
#include <optional>

#include "engine/cached/time/variables.hpp"

namespace ctlpool::engine::cached {

/// (constant + the sum of factor * variable) / divisor, as an exact fraction in lowest terms.
/// A result that does not fit, or is not of this form, is `unknown`.
struct Term {
  /// A sum of durations would otherwise keep every reading alive.
  static constexpr int most_variables = 6;

  Int128 constant = 0;
  std::int64_t divisor = 1;
  std::array<std::int64_t, most_time_variables> factors{}; // the origin's is 0
  bool is_unknown = false;

  static Term unknown() { return {.is_unknown = true}; }
  static Term of(Int128 number) { return {.constant = number}; }
  static Term of_variable(TimeVariable variable);
  /// Takes the number for the decimal that it prints as with so many digits, so 0.05 is 1/20.
  static Term of_real(double number, int digits);

  [[nodiscard]] TimeVariables variables() const;
  [[nodiscard]] bool is_constant() const { return !is_unknown && variables() == 0; }
  /// Whether it is a point in time, and no duration.
  [[nodiscard]] bool is_absolute() const { return balanced_factor(time_origin) != 0; }
  /// As `factors`, but the origin's makes their sum 0.
  [[nodiscard]] Int128 balanced_factor(TimeVariable variable) const;
  /// The size of the largest factor.
  [[nodiscard]] Int128 speed() const;
  [[nodiscard]] Term numerator() const { return {constant, 1, factors, is_unknown}; }
  [[nodiscard]] Term without_constant() const { return {0, divisor, factors, is_unknown}; }
  [[nodiscard]] Term scaled(Int128 times, Int128 over = 1) const;

  /// The variables' part of the numerator, if it is factor * (x - y) with a positive factor.
  struct Difference {
    TimeVariable x;
    TimeVariable y;
    std::int64_t factor;
  };
  [[nodiscard]] std::optional<Difference> as_difference() const;

  [[nodiscard]] std::uint64_t hash() const;
  bool operator==(const Term&) const = default;
};

Term operator+(const Term& left, const Term& right);
inline Term operator-(const Term& term) { return term.scaled(-1); }
inline Term operator-(const Term& left, const Term& right) { return left + -right; }
inline Term difference_of(TimeVariable x, TimeVariable y) {
  return Term::of_variable(x) - Term::of_variable(y);
}
/// At most 0 just if `term` is above 0.
inline Term opposite_of(const Term& term) { return Term::of(1) - term.numerator(); }

} // namespace ctlpool::engine::cached
