#pragma once

#include "engine/cached/time/box_table.hpp"
#include "engine/cached/time/timeline.hpp"

namespace ctlpool::engine::cached {

/// Does on boxes what the processor does on numbers.
///
/// The term of an integer is right modulo 2 to its width. Only an instruction that tells the
/// difference, such as a comparison or a division, asks whether it has wrapped round.
class Calculator {
public:
  Calculator(Timeline& timeline, Execution& execution, Assumptions& assumptions)
      : timeline_(timeline), execution_(execution), assumptions_(assumptions) {}

  [[nodiscard]] bool is_box(Word bits, NumberFormat format) const {
    return find(bits, format) != nullptr;
  }
  /// The variables of a box, if these 32 bits are one, or the low half of one.
  [[nodiscard]] TimeVariables variables_in(std::uint32_t bits) const;

  [[nodiscard]] Boxed unbox(Word bits, NumberFormat format) const;
  /// A constant needs no box.
  Word box(Boxed boxed, NumberFormat format);

  Word calculate(BoxedInstruction instruction, Word left_bits, Word right_bits);

private:
  [[nodiscard]] const Boxed* find(Word bits, NumberFormat format) const;
  bool has_reached(const Term& term, Int128 edge);
  Term value_of(const Term& term, NumberFormat format, bool is_signed);
  Term truncate(const Term& term);
  Term modulo(const Term& term, Int128 modulus);
  Term quotient(BoxedInstruction instruction, const Term& dividend, const Term& divisor);
  Term convert(BoxedInstruction instruction, const Term& term);
  Boxed advance(Boxed boxed, const Term& step);
  bool is_zero(const Term& term);

  Timeline& timeline_;
  Execution& execution_;
  Assumptions& assumptions_;
  BoxTable table_;
};

} // namespace ctlpool::engine::cached
