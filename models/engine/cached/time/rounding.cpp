#include "engine/cached/time/rounding.hpp"

#include <span>
#include <utility>

namespace ctlpool::engine::cached {
namespace {

template <class Real>
Real result_of(const Formula::Step& step, long double number, Int128 seconds) {
  auto left = static_cast<Real>(number);
  auto right = static_cast<Real>(step.constant);
  if (step.constant_is_left) std::swap(left, right);
  switch (step.kind) {
  case Calculation::add: return left + right;
  case Calculation::advance: return left + right * static_cast<Real>(seconds);
  case Calculation::subtract: return left - right;
  case Calculation::multiply: return left * right;
  case Calculation::divide: return left / right;
  default: return left;
  }
}

} // namespace

std::optional<Formula> Formula::followed_by(const Step& step) const {
  if (length_ == steps_.size()) return std::nullopt;
  Formula longer = *this;
  longer.steps_[longer.length_++] = step;
  return longer;
}

std::optional<Formula> Formula::with_seconds(const Term& seconds, double unit,
                                             NumberFormat result) const {
  std::optional<Formula> longer = followed_by({Calculation::advance, result, false, unit});
  if (!longer || !seconds_.is_constant()) return std::nullopt;
  longer->seconds_ = seconds;
  return longer;
}

long double Formula::value_at(Int128 integer) const {
  auto value = static_cast<long double>(integer); // which holds any of 64 bits
  const Int128 seconds = seconds_.constant;
  for (const Step& step : std::span(steps_).first(length_)) {
    if (step.result == NumberFormat::float32) value = result_of<float>(step, value, seconds);
    else if (step.result == NumberFormat::float64) value = result_of<double>(step, value, seconds);
    else value = result_of<long double>(step, value, seconds);
  }
  return value;
}

Term Formula::condition_for(bool is_below, double constant) const {
  const auto holds_at = [&](Int128 integer) {
    return is_below ? value_at(integer) < constant : value_at(integer) > constant;
  };
  Int128 low = -(Int128{1} << 64U);
  Int128 high = -low;
  const bool holds_if_low = holds_at(low);
  if (holds_at(high) == holds_if_low) return Term::of(holds_if_low ? 0 : 1);
  while (high - low > 1) {
    const Int128 middle = low + (high - low) / 2;
    (holds_at(middle) == holds_if_low ? low : high) = middle;
  }
  return holds_if_low ? integer_ - Term::of(low) : Term::of(high) - integer_;
}

} // namespace ctlpool::engine::cached
