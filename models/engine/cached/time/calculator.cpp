#include "engine/cached/time/calculator.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace ctlpool::engine::cached {
namespace {

constexpr Nanoseconds one_day = 86'400'000'000'000;
/// An integer is taken not to wrap round if that needs a longer run or a longer uptime than these.
/// A duration in 32 bits of milliseconds wraps after 24.8 days.
constexpr Nanoseconds longest_run_that_wraps = 24 * one_day;
constexpr Nanoseconds longest_uptime_that_wraps = 365 * one_day;

constexpr Boxed unknown_box{.term = {.is_unknown = true}};

int width_of(NumberFormat format) { return is_wide(format) ? 64 : 32; }

Term times(const Term& left, const Term& right) {
  if (left.is_constant()) return right.scaled(left.constant, left.divisor);
  return right.is_constant() ? left.scaled(right.constant, right.divisor) : Term::unknown();
}

Term power_of_two(const Term& exponent) {
  const bool fits = exponent.is_constant() && exponent.constant >= 0 && exponent.constant < 64;
  return fits ? Term::of(Int128{1} << exponent.constant) : Term::unknown();
}

Term ratio(const Term& dividend, const Term& divisor) {
  return divisor.is_constant() ? dividend.scaled(divisor.divisor, divisor.constant)
                               : Term::unknown();
}

} // namespace

const Boxed* Calculator::find(Word bits, NumberFormat format) const {
  const auto low = static_cast<std::uint32_t>(bits);
  if (is_wide(format) ? bits >> 32U != wide_box_top
                      : low >> (box_index_bits + 1) != narrow_box_tag / 2)
    return nullptr;
  const Boxed* boxed = table_.find(low);
  if (boxed != nullptr && (boxed->term.variables() & ~timeline_.variables()) != 0) boxed = nullptr;
  const bool has_wide_tag = low >> box_index_bits == wide_box_tag;
  if (is_wide(format)) return boxed != nullptr && has_wide_tag ? boxed : &unknown_box;
  return has_wide_tag && (boxed != nullptr || low == wide_box_top) ? &unknown_box : boxed;
}

TimeVariables Calculator::variables_in(std::uint32_t bits) const {
  const Boxed* const boxed = find(bits & ~(1U << box_index_bits), NumberFormat::int32);
  return boxed != nullptr ? boxed->term.variables() : 0;
}

Boxed Calculator::unbox(Word bits, NumberFormat format) const {
  if (const Boxed* const boxed = find(bits, format))
    return boxed->is_real == is_real(format) ? *boxed : unknown_box;
  const auto low = static_cast<std::uint32_t>(bits);
  switch (format) {
  case NumberFormat::int32: return {Term::of(static_cast<std::int32_t>(low))};
  case NumberFormat::int64: return {Term::of(static_cast<std::int64_t>(bits))};
  case NumberFormat::float32:
    return {Term::of_real(std::bit_cast<float>(low), std::numeric_limits<float>::digits10)};
  default:
    return {Term::of_real(std::bit_cast<double>(bits), std::numeric_limits<double>::digits10)};
  }
}

Word Calculator::box(Boxed boxed, NumberFormat format) {
  const Term& term = boxed.term;
  if (term.is_constant()) {
    if (!is_real(format)) return static_cast<Word>(term.constant / term.divisor);
    const double number = static_cast<double>(term.constant) / static_cast<double>(term.divisor);
    return is_wide(format) ? std::bit_cast<Word>(number)
                           : std::bit_cast<std::uint32_t>(static_cast<float>(number));
  }
  boxed.is_real = is_real(format);
  if (format == NumberFormat::float32 && term.is_absolute())
    assumptions_.note_gap({"a point in time that is held in a float, whose rounding the checker "
                           "cannot follow; use a double, or subtract the start first",
                           ""});
  const std::optional<std::uint32_t> index = table_.index_of(boxed);
  if (!index) execution_.reach_limit("the limit on different calculations with the clock");
  return is_wide(format) ? Word{wide_box_top} << 32U | wide_box_tag << box_index_bits | *index
                         : narrow_box_tag << box_index_bits | *index;
}

/// Whether the term is at least `edge`, at which its integer wraps round.
bool Calculator::has_reached(const Term& term, Int128 edge) {
  const Term beyond = term - Term::of(edge - 1);
  if (beyond.is_unknown) return !timeline_.decide(beyond);
  Int128 speed = 0;
  for (const std::int64_t factor : beyond.factors)
    speed = std::max<Int128>(speed, std::abs(factor));
  const Nanoseconds reach = term.is_absolute() ? longest_uptime_that_wraps : longest_run_that_wraps;
  if (-beyond.constant <= speed * reach) return !timeline_.decide(beyond);
  if (timeline_.is_certain(opposite_of(beyond))) return true;
  timeline_.rely_on(beyond);
  return false;
}

/// The number that an integer with this term holds.
Term Calculator::value_of(const Term& term, NumberFormat format, bool is_signed) {
  if (term.is_unknown || is_real(format)) return term;
  const Int128 modulus = Int128{1} << width_of(format);
  const Int128 least = is_signed ? -modulus / 2 : 0;
  Term value =
      term - Term::of(round_down(floor_quotient(term.constant, term.divisor) - least, modulus));
  if (value.is_constant()) return value;
  // After a single wrap no new variable is needed, and two values still compare exactly.
  for (const bool may_wrap : {true, false}) {
    const bool is_above = has_reached(value, least + modulus);
    if (!is_above && !has_reached(-value, 1 - least)) return value;
    if (may_wrap) value = value + Term::of(is_above ? -modulus : modulus);
  }
  return modulo(value - Term::of(least), modulus) + Term::of(least);
}

Term Calculator::truncate(const Term& term) {
  if (term.is_unknown || term.divisor == 1) return term;
  return timeline_.decide(-term) ? timeline_.floor(term) : -timeline_.floor(-term);
}

Term Calculator::modulo(const Term& term, Int128 modulus) {
  return term - timeline_.floor(term.scaled(1, modulus)).scaled(modulus);
}

bool Calculator::is_zero(const Term& term) {
  return timeline_.decide(term) && timeline_.decide(-term);
}

Term Calculator::quotient(BoxedInstruction instruction, const Term& dividend, const Term& divisor) {
  if (is_real(instruction.operands)) return ratio(dividend, divisor);
  if (is_zero(divisor)) execution_.fail(FaultKind::crash, "a division by a time that is zero");
  return truncate(ratio(dividend, divisor));
}

Term Calculator::convert(BoxedInstruction instruction, const Term& term) {
  if (is_real(instruction.operands)) return is_real(instruction.result) ? term : truncate(term);
  if (instruction.result == NumberFormat::int32) return term;
  return value_of(term, instruction.operands, instruction.is_signed);
}

/// A deadline that moves on by a period each round would give ever new terms. After a few rounds
/// its variable moves instead, whose bounds the state keeps only as far as they matter.
Boxed Calculator::advance(Boxed boxed, const Term& step) {
  constexpr int most_advances = 4;
  const Term& term = boxed.term;
  if (!step.is_constant() || std::popcount(term.variables()) != 1) return {term + step};
  if (boxed.advances < most_advances)
    return {.term = term + step, .advances = static_cast<std::uint8_t>(boxed.advances + 1)};
  const TimeVariable variable = std::countr_zero(term.variables());
  const Term time = step.scaled(term.divisor, term.factors[variable]);
  if (time.is_unknown || time.divisor != 1 || time.constant == 0 ||
      std::max(time.constant, -time.constant) > longest_time)
    return {.term = term + step, .advances = most_advances};
  const TimeVariable moved = timeline_.move(variable, static_cast<Nanoseconds>(time.constant));
  std::swap(boxed.term.factors[variable], boxed.term.factors[moved]);
  return boxed;
}

Word Calculator::calculate(BoxedInstruction instruction, Word left_bits, Word right_bits) {
  const NumberFormat format = instruction.operands;
  const Boxed first = unbox(left_bits, format);
  const Boxed second = unbox(right_bits, format);
  const Term& left = first.term;
  const Term& right = second.term;
  const auto result = [&](const Term& term) { return box({term}, instruction.result); };
  const auto value = [&](const Term& term) {
    return value_of(term, format, instruction.is_signed);
  };
  switch (instruction.kind) {
  case Calculation::add: return result(left + right);
  case Calculation::subtract: return result(left - right);
  case Calculation::multiply: return result(times(left, right));
  case Calculation::shift_left: return result(times(left, power_of_two(right)));
  case Calculation::other: break;
  case Calculation::advance:
    return box(left.is_constant() ? advance(second, left) : advance(first, right), format);
  case Calculation::divide:
  case Calculation::remainder: {
    const Term dividend = value(left);
    const Term divisor = value(right);
    const Term whole = quotient(instruction, dividend, divisor);
    return result(instruction.kind == Calculation::divide ? whole
                                                          : dividend - times(whole, divisor));
  }
  case Calculation::shift_right:
    return result(timeline_.floor(ratio(value(left), power_of_two(right))));
  case Calculation::mask:
    if (!right.is_constant() || !std::has_single_bit(right_bits + 1)) break;
    return result(modulo(left, Int128{right_bits} + 1));
  case Calculation::convert: return result(convert(instruction, left));
  case Calculation::equal: return is_zero(value_of(left - right, format, true)) ? 1 : 0;
  case Calculation::less: {
    const Term lower = value(left);
    return timeline_.decide(opposite_of(value(right) - lower)) ? 1 : 0;
  }
  }
  return result(Term::unknown());
}

} // namespace ctlpool::engine::cached
