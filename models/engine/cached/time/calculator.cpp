#include "engine/cached/time/calculator.hpp"

#include <bit>
#include <limits>

namespace ctlpool::engine::cached {
namespace {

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

// NOLINTNEXTLINE(misc-no-recursion): once for each half
const Boxed* Calculator::find(Word bits, NumberFormat format) const {
  const auto low = static_cast<std::uint32_t>(bits);
  if (is_wide(format) && bits >> 32U != wide_box_top) {
    const bool packs_one =
        format == NumberFormat::int64 && (find(low, NumberFormat::int32) != nullptr ||
                                          find(bits >> 32U, NumberFormat::int32) != nullptr);
    return packs_one ? &unknown_box : nullptr;
  }
  if (!is_wide(format) && low >> (box_index_bits + 1) != narrow_box_tag / 2) return nullptr;
  const Boxed* boxed = table_.find(low);
  if (boxed != nullptr && (boxed->variables() & ~timeline_.variables()) != 0) boxed = nullptr;
  const bool has_wide_tag = low >> box_index_bits == wide_box_tag;
  if (is_wide(format)) return boxed != nullptr && has_wide_tag ? boxed : &unknown_box;
  return has_wide_tag && (boxed != nullptr || low == wide_box_top) ? &unknown_box : boxed;
}

TimeVariables Calculator::variables_in(std::uint32_t bits) const {
  const Boxed* const boxed = find(bits & ~(1U << box_index_bits), NumberFormat::int32);
  return boxed != nullptr ? boxed->variables() : 0;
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
  if (term.is_unknown) boxed.rounding = {};
  if (term.is_constant() && boxed.rounding.absolute == 0 &&
      (term.constant == 0 || boxed.rounding.is_exact())) {
    if (!is_real(format)) {
      const auto whole = static_cast<Word>(term.constant / term.divisor);
      note_plain(whole);
      return whole;
    }
    const double number = static_cast<double>(term.constant) / static_cast<double>(term.divisor);
    return is_wide(format) ? std::bit_cast<Word>(number)
                           : std::bit_cast<std::uint32_t>(static_cast<float>(number));
  }
  boxed.is_real = is_real(format);
  const std::optional<std::uint32_t> index = table_.index_of(boxed);
  if (!index) execution_.reach_limit("the limit on different calculations with the clock");
  return is_wide(format) ? Word{wide_box_top} << 32U | wide_box_tag << box_index_bits | *index
                         : narrow_box_tag << box_index_bits | *index;
}

void Calculator::note_plain(Word bits) {
  for (const Word half : {bits, bits >> 32U}) {
    if (has_narrow_tag(static_cast<std::uint32_t>(half)) &&
        !table_.reserve(static_cast<std::uint32_t>(half)))
      execution_.reach_limit("a number that equals by chance one that the checker uses for a time; "
                             "keep the program's numbers out of 0x7ffa0000 to 0x7ffaffff");
  }
}

/// Whether the term is at least `edge`, at which its integer wraps round.
bool Calculator::has_reached(const Term& term, Int128 edge) {
  const Term beyond = term - Term::of(edge - 1);
  if (beyond.is_unknown) return !timeline_.decide(beyond);
  if (-beyond.constant <= beyond.speed() * timeline_.horizon_for(term))
    return !timeline_.decide(beyond);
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

void Calculator::require_fit(BoxedInstruction instruction, const Term& left, const Term& right) {
  const NumberFormat format = instruction.operands;
  const Term first = value_of(left, format, true);
  const Term second = value_of(right, format, true);
  const Term result = instruction.kind == Calculation::multiply   ? times(first, second)
                      : instruction.kind == Calculation::subtract ? first - second
                                                                  : first + second;
  const Int128 edge = Int128{1} << (width_of(format) - 1);
  if (!result.is_unknown && (has_reached(result, edge) || has_reached(-result, edge + 1)))
    execution_.fail(FaultKind::crash, "a signed integer that holds a time overflows");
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
  if (instruction.kind == Calculation::convert && instruction.operands == NumberFormat::int64 &&
      instruction.result == NumberFormat::int32 && left_bits >> 32U != wide_box_top)
    return left_bits; // one of two numbers that share a register
  if (is_real(instruction.operands) && timeline_.follows_rounding())
    return calculate_with_rounding(instruction, left_bits, right_bits);
  const bool decides = instruction.kind == Calculation::less ||
                       instruction.kind == Calculation::equal || !is_real(instruction.result);
  if (is_real(instruction.operands) && decides) timeline_.ignore_rounding();
  return calculate_exactly(instruction, left_bits, right_bits);
}

Rounder::Operand Calculator::real_operand(Word bits, NumberFormat format) const {
  const Boxed boxed = unbox(bits, format);
  if (is_box(bits, format)) return {boxed};
  return Rounder::plain_operand(boxed.term,
                                is_wide(format)
                                    ? std::bit_cast<double>(bits)
                                    : std::bit_cast<float>(static_cast<std::uint32_t>(bits)),
                                format);
}

Word Calculator::calculate_with_rounding(BoxedInstruction instruction, Word left_bits,
                                         Word right_bits) {
  const NumberFormat format = instruction.operands;
  const Rounder::Operand left = real_operand(left_bits, format);
  const Rounder::Operand right = real_operand(right_bits, format);
  if (left.boxed.term.is_unknown || right.boxed.term.is_unknown)
    return calculate_exactly(instruction, left_bits, right_bits);
  Term term = Term::unknown();
  switch (instruction.kind) {
  case Calculation::less: return rounder_.is_less(left, right, format) ? 1 : 0;
  case Calculation::equal:
    return rounder_.is_less(left, right, format) || rounder_.is_less(right, left, format) ? 0 : 1;
  case Calculation::convert:
    return is_real(instruction.result)
               ? box_as_real(left.boxed, instruction.result)
               : box({truncate(rounder_.before_truncation(left.boxed))}, instruction.result);
  case Calculation::add: term = left.boxed.term + right.boxed.term; break;
  case Calculation::subtract: term = left.boxed.term - right.boxed.term; break;
  case Calculation::multiply: term = times(left.boxed.term, right.boxed.term); break;
  case Calculation::divide: term = ratio(left.boxed.term, right.boxed.term); break;
  default: break;
  }
  if (term.is_unknown) return box(unknown_box, format);
  return box({.term = term, .rounding = rounder_.of_result(instruction, left, right, term)},
             format);
}

Word Calculator::box_as_real(Boxed boxed, NumberFormat format) {
  if (timeline_.follows_rounding() && !boxed.term.is_unknown)
    boxed.rounding = rounder_.of_conversion(boxed, format);
  return box(boxed, format);
}

Word Calculator::calculate_exactly(BoxedInstruction instruction, Word left_bits, Word right_bits) {
  const NumberFormat format = instruction.operands;
  const Boxed first = unbox(left_bits, format);
  const Boxed second = unbox(right_bits, format);
  const Term& left = first.term;
  const Term& right = second.term;
  const auto result = [&](const Term& term) { return box({term}, instruction.result); };
  const auto value = [&](const Term& term) {
    return value_of(term, format, instruction.is_signed);
  };
  if (instruction.must_fit()) require_fit(instruction, left, right);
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
  case Calculation::convert:
    return is_real(instruction.result)
               ? box_as_real({convert(instruction, left)}, instruction.result)
               : result(convert(instruction, left));
  case Calculation::equal: return is_zero(value_of(left - right, format, true)) ? 1 : 0;
  case Calculation::less: {
    const Term lower = value(left);
    return timeline_.decide(opposite_of(value(right) - lower)) ? 1 : 0;
  }
  }
  return result(Term::unknown());
}

} // namespace ctlpool::engine::cached
