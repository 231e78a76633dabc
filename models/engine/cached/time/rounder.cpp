#include "engine/cached/time/rounder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr Nanoseconds one_second = 1'000'000'000;

/// Twice the relative error of one instruction, which leaves room for errors of errors. Every whole
/// number up to twice its reciprocal is exact.
double epsilon_of(NumberFormat format) {
  if (format == NumberFormat::float32) return std::numeric_limits<float>::epsilon();
  return format == NumberFormat::float64 ? std::numeric_limits<double>::epsilon()
                                         : std::numeric_limits<long double>::epsilon();
}

/// See NumberFormat::float80.
bool may_have_lost_bits(double number, NumberFormat format) {
  return format == NumberFormat::float80 && std::bit_cast<Word>(number) % 2 != 0;
}

double in_units_of(const Term& term, Int128 numerator) {
  return std::abs(static_cast<double>(numerator)) / static_cast<double>(term.divisor);
}

/// By how much a nanosecond changes the term.
double step_of(const Term& term) { return in_units_of(term, term.speed()); }

/// Whether both are the same monotonic function of their terms.
bool round_alike(const Boxed& left, const Boxed& right) {
  const Rounding& one = left.rounding;
  const Rounding& other = right.rounding;
  if (one.recipe != other.recipe) return false;
  if (one.formula && other.formula && one.formula->is_the_same_function_as(*other.formula))
    return true;
  const Term difference = left.term - right.term;
  return difference == Term::of(0) ||
         (one.is_monotonic && other.is_monotonic && difference.constant == 0 &&
          difference.as_difference() && !difference.is_absolute());
}

} // namespace

Rounder::Operand Rounder::plain_operand(const Term& term, double number, NumberFormat format) {
  Rounding rounding{.recipe = std::bit_cast<Word>(number)};
  if (term.divisor != 1 || (number != std::trunc(number)) || may_have_lost_bits(number, format)) {
    const long double decimal = static_cast<long double>(term.constant) / term.divisor;
    rounding.relative =
        static_cast<double>(std::abs(number / decimal - 1)) + epsilon_of(NumberFormat::float64);
  }
  return {{.term = term, .rounding = rounding}, number};
}

bool Rounder::is_within(const Term& term, Nanoseconds time) {
  const Term most = Term::of(term.speed() * time);
  return timeline_.is_certain(term.numerator() - most) &&
         timeline_.is_certain(-term.numerator() - most);
}

double Rounder::size_of(const Term& term) {
  if (term.is_constant()) return in_units_of(term, term.constant);
  if (is_within(term, one_second)) return step_of(term) * one_second;
  const int parts = (std::popcount(term.variables()) + 1) / 2;
  return in_units_of(term, term.constant) +
         parts * step_of(term) * static_cast<double>(timeline_.horizon_for(term));
}

bool Rounder::are_fields(const Boxed& seconds, const Boxed& rest) {
  const std::optional<Term::Difference> part = seconds.term.as_difference();
  return part && seconds.rounding.is_exact() &&
         timeline_.grain(part->x, part->y) % one_second == 0 &&
         seconds.term.constant % (Int128{part->factor} * one_second) == 0 &&
         rest.rounding.absolute == 0 && step_of(rest.term) == step_of(seconds.term) &&
         is_within(rest.term, one_second - 1);
}

bool Rounder::have_one_sign(const Term& left, const Term& right) {
  return timeline_.is_certain(-left.numerator()) && timeline_.is_certain(-right.numerator());
}

Rounding Rounder::of_conversion(const Boxed& operand, NumberFormat result) {
  Rounding rounding = operand.rounding;
  if (!operand.is_real) rounding.formula = Formula(operand.term);
  if (rounding.formula) rounding.formula = rounding.formula->followed_by({.result = result});
  rounding.recipe = Hasher::of(rounding.recipe, result);
  if (rounding.is_exact() && size_of(operand.term) * epsilon_of(result) <= 2) return rounding;
  rounding.relative += epsilon_of(result);
  rounding.keeps_whole_part = false;
  return rounding;
}

/// Before it is rounded itself.
Rounding Rounder::of_sum(const Boxed& left, const Boxed& right, bool subtracts) {
  Rounding sum{.absolute = left.rounding.absolute + right.rounding.absolute,
               .recipe = Hasher::of(left.rounding.recipe, right.rounding.recipe, subtracts)};
  const Term addend = subtracts ? -right.term : right.term;
  const bool is_left_larger = size_of(left.term) >= size_of(right.term);
  const Boxed& larger = is_left_larger ? left : right;
  const Boxed& smaller = is_left_larger ? right : left;
  const bool cancels = !have_one_sign(left.term, addend);
  // The larger operand is no larger than the sum and the smaller one together.
  sum.relative = std::max(larger.rounding.relative, cancels ? 0 : smaller.rounding.relative);
  if (cancels)
    sum.absolute += (larger.rounding.relative + smaller.rounding.relative) * size_of(smaller.term);
  if (smaller.term == Term::of(0) && smaller.rounding.is_exact()) {
    sum.is_monotonic = larger.rounding.is_monotonic;
    sum.keeps_sign = larger.rounding.keeps_sign;
    return sum;
  }

  const bool joins_fields =
      are_fields(larger, smaller) && 2 * smaller.rounding.relative * one_second < 1;
  const bool both_keep_sign = left.rounding.keeps_sign && right.rounding.keeps_sign;
  sum.keeps_sign = sum.absolute == 0 || joins_fields || (!cancels && both_keep_sign) ||
                   (subtracts && round_alike(left, right));
  sum.is_monotonic = sum.is_exact() || joins_fields ||
                     (left.rounding.is_monotonic && right.rounding.is_monotonic &&
                      (left.term.variables() & right.term.variables()) == 0);
  if (!sum.is_monotonic) sum.recipe = Hasher::of(sum.recipe, left.term.hash(), right.term.hash());
  return sum;
}

Rounding Rounder::of_result(BoxedInstruction instruction, const Operand& left, const Operand& right,
                            const Term& term) {
  const Calculation kind = instruction.kind;
  const NumberFormat format = instruction.result;
  const bool constant_is_left =
      kind != Calculation::divide && left.boxed.term.is_constant() && !right.plain;
  const Operand& constant = constant_is_left ? left : right;
  const Rounding& other = (constant_is_left ? right : left).boxed.rounding;
  Rounding result = other;
  if (kind == Calculation::add || kind == Calculation::subtract) {
    result = of_sum(left.boxed, right.boxed, kind == Calculation::subtract);
  } else {
    const Rounding& of_factor = constant.boxed.rounding;
    const double factor = size_of(constant.boxed.term);
    result.absolute *= kind == Calculation::divide ? 1 / factor : factor;
    result.relative += of_factor.relative + (factor != 0 ? 2 * of_factor.absolute / factor : 0);
    result.recipe = Hasher::of(other.recipe, of_factor.recipe, kind);
  }
  result.formula = std::nullopt;
  if (other.formula && constant.plain && !may_have_lost_bits(*constant.plain, format))
    result.formula = other.formula->followed_by({kind, format, constant_is_left, *constant.plain});
  if (kind == Calculation::add && !term.is_absolute()) {
    for (const auto& [seconds, rest] :
         {std::pair{&left.boxed, &right.boxed}, {&right.boxed, &left.boxed}}) {
      if (!rest->rounding.formula || !are_fields(*seconds, *rest)) continue;
      const Term unit =
          Term::of(seconds->term.speed() * one_second).scaled(1, seconds->term.divisor);
      result.formula =
          rest->rounding.formula->with_seconds(seconds->term.scaled(unit.divisor, unit.constant),
                                               in_units_of(unit, unit.constant), format);
    }
  }

  // A quotient of whole numbers lies too far from the next whole number to be rounded to it.
  const Term& largest = kind == Calculation::divide ? left.boxed.term : term;
  result.keeps_whole_part = result.is_exact() && size_of(largest) * epsilon_of(format) <= 1;
  if (!result.keeps_whole_part || kind == Calculation::divide)
    result.relative += epsilon_of(format);
  return result;
}

bool Rounder::is_less(const Operand& left, const Operand& right, NumberFormat format) {
  const std::optional<double> constant = left.plain ? left.plain : right.plain;
  const Rounding& other = (left.plain ? right : left).boxed.rounding;
  std::optional<Formula> formula;
  if (constant && (other.is_exact() || !may_have_lost_bits(*constant, format)))
    formula = other.formula;
  const auto work_out = [&] {
    return timeline_.decide(formula->condition_for(!left.plain, *constant));
  };
  if (formula && formula->seconds().is_constant()) return work_out();

  const Term difference = left.boxed.term - right.boxed.term;
  const Term is_below = opposite_of(-difference);
  if (difference.is_unknown) return timeline_.decide(is_below);
  const Rounding error = of_sum(left.boxed, right.boxed, true);
  if (error.absolute == 0) return timeline_.decide(is_below);
  const Term margin =
      Term::of(static_cast<Int128>(error.absolute * static_cast<double>(difference.divisor)));
  if (timeline_.decide(is_below + margin)) return true;
  if (!timeline_.decide(error.keeps_sign ? is_below : difference.numerator() - margin))
    return false;
  if (const auto seconds = formula ? timeline_.settle(formula->seconds()) : std::nullopt) {
    formula->settle_seconds(*seconds);
    return work_out();
  }
  return timeline_.decide_close_call({left.boxed.rounding.recipe, right.boxed.rounding.recipe,
                                      difference.numerator(), error.is_monotonic});
}

Term Rounder::before_truncation(const Boxed& boxed) {
  constexpr Nanoseconds short_time = 100 * one_second;
  const Term& term = boxed.term;
  const Rounding& rounding = boxed.rounding;
  if (term.is_unknown || rounding.keeps_whole_part) return term;
  if (term.is_constant()) return Term::unknown();
  // The error of a float would be far too large for the usual durations.
  const Term most = Term::of(term.speed() * short_time);
  const bool is_short = !term.is_absolute() && timeline_.decide(term.numerator() - most) &&
                        timeline_.decide(-term.numerator() - most);
  const double error = rounding.absolute +
                       rounding.relative * (is_short ? step_of(term) * short_time : size_of(term));

  const TimeVariable variable = std::countr_zero(term.variables());
  const double time = std::ceil(error / in_units_of(term, term.factors[variable]));
  if (time > longest_time) return Term::unknown();
  Term blurred = term;
  std::swap(blurred.factors[variable],
            blurred.factors[timeline_.blur(variable, static_cast<Nanoseconds>(time))]);
  const bool has_the_other_sign =
      rounding.keeps_sign && timeline_.decide(-term) != timeline_.decide(-blurred);
  return has_the_other_sign ? Term::of(0) : blurred;
}

} // namespace ctlpool::engine::cached
