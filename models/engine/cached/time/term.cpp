#include "engine/cached/time/term.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

Int128 magnitude_of(Int128 number) { return number < 0 ? -number : number; }

Int128 common_divisor(Int128 left, Int128 right) {
  if (right == 1) return 1; // as it mostly is, and division is slow
  while (right != 0) left = std::exchange(right, left % right);
  return magnitude_of(left);
}

/// (left's numerator * left_times + right's * right_times) / divisor.
Term combination(const Term& left, Int128 left_times, const Term& right, Int128 right_times,
                 Int128 divisor) {
  constexpr Int128 largest_constant = Int128{1} << 120U;
  constexpr Int128 largest_factor = Int128{1} << 60U;
  bool fits = !left.is_unknown && !right.is_unknown;
  const auto combine = [&](Int128 first, Int128 second) {
    fits &= !__builtin_mul_overflow(first, left_times, &first) &&
            !__builtin_mul_overflow(second, right_times, &second) &&
            !__builtin_add_overflow(first, second, &first) && first < largest_constant &&
            first > -largest_constant;
    return fits ? first : 0;
  };
  const Int128 constant = combine(left.constant, right.constant);
  Int128 common = common_divisor(constant, divisor);
  const EachTime all{left.variables() | right.variables()};
  std::array<Int128, most_time_variables> factors{};
  for (const TimeVariable variable : all) {
    factors[variable] = combine(left.factors[variable], right.factors[variable]);
    common = common_divisor(factors[variable], common);
  }
  const auto reduced = [common](Int128 number) { return common == 1 ? number : number / common; };
  fits &= reduced(divisor) <= largest_factor;
  Term result{reduced(constant), static_cast<std::int64_t>(reduced(divisor))};
  for (const TimeVariable variable : all) {
    fits &= magnitude_of(reduced(factors[variable])) <= largest_factor;
    result.factors[variable] = static_cast<std::int64_t>(reduced(factors[variable]));
  }
  fits &= std::popcount(result.variables()) <= Term::most_variables;
  return fits ? result : Term::unknown();
}

} // namespace

Term Term::of_variable(TimeVariable variable) {
  Term term;
  if (variable != time_origin) term.factors[variable] = 1;
  return term;
}

Term Term::of_real(double number, int digits) {
  constexpr double beyond_any_time = 0x1p80;
  if (std::isnan(number)) return unknown();
  if (std::abs(number) >= beyond_any_time)
    return of(static_cast<Int128>(std::copysign(beyond_any_time, number)));
  if (number == std::trunc(number)) return of(static_cast<Int128>(number));
  std::string text = fmt::format("{:.{}e}", number, digits - 1);
  text.erase(text.find('.'), 1);
  Term term = of(std::stoll(text));
  for (int exponent = std::stoi(text.substr(text.find('e') + 1)) - (digits - 1); exponent != 0;
       exponent += exponent < 0 ? 1 : -1)
    term = exponent < 0 ? term.scaled(1, 10) : term.scaled(10);
  return term;
}

TimeVariables Term::variables() const {
  TimeVariables found = 0;
  for (TimeVariable variable = 0; variable < most_time_variables; ++variable)
    found |= factors[variable] != 0 ? only_time(variable) : 0;
  return found;
}

Int128 Term::balanced_factor(TimeVariable variable) const {
  if (variable != time_origin) return factors[variable];
  Int128 balance = 0;
  for (const std::int64_t factor : factors) balance -= factor;
  return balance;
}

Int128 Term::speed() const {
  Int128 largest = 0;
  for (const std::int64_t factor : factors) largest = std::max(largest, magnitude_of(factor));
  return largest;
}

Term Term::scaled(Int128 times, Int128 over) const {
  Int128 product = 0;
  if (over == 0 || __builtin_mul_overflow(magnitude_of(over), Int128{divisor}, &product))
    return unknown();
  return combination(*this, over < 0 ? -times : times, {}, 0, product);
}

Term operator+(const Term& left, const Term& right) {
  if (left.divisor == right.divisor) return combination(left, 1, right, 1, left.divisor);
  const Int128 common = common_divisor(left.divisor, right.divisor);
  return combination(left, right.divisor / common, right, left.divisor / common,
                     left.divisor / common * right.divisor);
}

std::optional<Term::Difference> Term::as_difference() const {
  const TimeVariables all = variables() | (is_absolute() ? only_time(time_origin) : 0);
  if (std::popcount(all) != 2) return std::nullopt;
  const TimeVariable low = std::countr_zero(all);
  const TimeVariable high = std::countr_zero(all & (all - 1));
  return factors[high] > 0 ? Difference{high, low, factors[high]}
                           : Difference{low, high, -factors[high]};
}

std::uint64_t Term::hash() const {
  Hasher hasher;
  hasher.add(Hasher::of(constant, constant >> 64U, divisor, is_unknown));
  for (const TimeVariable variable : EachTime{variables()})
    hasher.add(Hasher::of(variable, factors[variable]));
  return hasher.value();
}

} // namespace ctlpool::engine::cached
