#pragma once

#include "engine/cached/time/box_table.hpp"
#include "engine/cached/time/timeline.hpp"

namespace ctlpool::engine::cached {

/// Follows the rounding errors of floating point. It allows every answer that a processor could
/// give, and near the edge of a comparison a few more. So it can clear a program, but a fault that
/// only it finds may not be real.
class Rounder {
public:
  explicit Rounder(Timeline& timeline) : timeline_(timeline) {}

  /// An operand, and its value if that is a plain number.
  struct Operand {
    Boxed boxed;
    std::optional<double> plain{};
  };
  /// `term` is the decimal that the number is taken for.
  static Operand plain_operand(const Term& term, double number, NumberFormat format);

  /// For a conversion to floating point, whose operand is exact if it is an integer.
  Rounding of_conversion(const Boxed& operand, NumberFormat result);
  /// For an addition, a subtraction, a multiplication or a division, whose exact result is `term`.
  Rounding of_result(BoxedInstruction instruction, const Operand& left, const Operand& right,
                     const Term& term);

  bool is_less(const Operand& left, const Operand& right, NumberFormat format);
  /// A term with the same whole part as the number.
  Term before_truncation(const Boxed& boxed);

private:
  /// An upper bound on the term's size.
  double size_of(const Term& term);
  bool is_within(const Term& term, Nanoseconds time);
  /// Whether they are like the two fields of a timespec, or the differences of two.
  bool are_fields(const Boxed& seconds, const Boxed& rest);
  bool have_one_sign(const Term& left, const Term& right);
  Rounding of_sum(const Boxed& left, const Boxed& right, bool subtracts);

  Timeline& timeline_;
};

} // namespace ctlpool::engine::cached
