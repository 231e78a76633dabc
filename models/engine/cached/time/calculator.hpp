#pragma once

#include "engine/cached/time/rounder.hpp"

namespace ctlpool::engine::cached {

/// Does on boxes what the processor does on numbers.
///
/// The term of an integer is right modulo 2 to its width. Only an instruction that tells the
/// difference, such as a comparison or a division, asks whether it has wrapped round.
class Calculator {
public:
  Calculator(Timeline& timeline, Execution& execution)
      : timeline_(timeline), execution_(execution) {}

  [[nodiscard]] bool is_box(Word bits, NumberFormat format) const {
    return find(bits, format) != nullptr;
  }
  /// The variables of a box, if these 32 bits are one, or the low half of one.
  [[nodiscard]] TimeVariables variables_in(std::uint32_t bits) const;

  [[nodiscard]] Boxed unbox(Word bits, NumberFormat format) const;
  /// A constant needs no box.
  Word box(Boxed boxed, NumberFormat format);

  /// No box may come to equal either half of this number, which is none.
  void note_plain(Word bits);

  Word calculate(BoxedInstruction instruction, Word left_bits, Word right_bits);

private:
  [[nodiscard]] const Boxed* find(Word bits, NumberFormat format) const;
  bool has_reached(const Term& term, Int128 edge);
  Term value_of(const Term& term, NumberFormat format, bool is_signed);
  void require_fit(BoxedInstruction instruction, const Term& left, const Term& right);
  Term truncate(const Term& term);
  Term modulo(const Term& term, Int128 modulus);
  Term quotient(BoxedInstruction instruction, const Term& dividend, const Term& divisor);
  Term convert(BoxedInstruction instruction, const Term& term);
  Boxed advance(Boxed boxed, const Term& step);
  bool is_zero(const Term& term);
  Word box_as_real(Boxed boxed, NumberFormat format);
  Word calculate_exactly(BoxedInstruction instruction, Word left_bits, Word right_bits);
  [[nodiscard]] Rounder::Operand real_operand(Word bits, NumberFormat format) const;
  Word calculate_with_rounding(BoxedInstruction instruction, Word left_bits, Word right_bits);

  Timeline& timeline_;
  Execution& execution_;
  BoxTable table_;
  Rounder rounder_{timeline_};
};

} // namespace ctlpool::engine::cached
