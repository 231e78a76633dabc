#include "engine/cached/time/close_calls.hpp"

#include <algorithm>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

bool CloseCalls::Order::implies(const Order& other, const IsCertain& is_certain) const {
  if (sides.left_recipe != other.sides.left_recipe ||
      sides.right_recipe != other.sides.right_recipe || (other.is_strict && !is_strict))
    return false;
  const Term change = other.sides.difference - sides.difference;
  return change == Term::of(0) ||
         (sides.is_monotonic && other.sides.is_monotonic && sides.difference.as_difference() &&
          change.constant == 0 && change.as_difference() && is_certain(change));
}

CloseCalls::Order CloseCalls::order_of(const CloseCall& call, bool is_less) {
  if (is_less) return {call, true};
  return {{call.right_recipe, call.left_recipe, -call.difference, call.is_monotonic}, false};
}

std::optional<bool> CloseCalls::answer_to(const CloseCall& call,
                                          const IsCertain& is_certain) const {
  for (const bool answer : {true, false}) {
    const Order asked = order_of(call, answer);
    if (std::ranges::any_of(orders_,
                            [&](const Order& known) { return known.implies(asked, is_certain); }))
      return answer;
  }
  return std::nullopt;
}

void CloseCalls::add(const CloseCall& call, bool is_less, const IsCertain& is_certain) {
  const Order order = order_of(call, is_less);
  std::erase_if(orders_, [&](const Order& known) { return order.implies(known, is_certain); });
  orders_.push_back(order);
}

TimeVariables CloseCalls::with_witnesses(TimeVariables held) const {
  TimeVariables kept = held;
  for (const Order& order : orders_) {
    const std::optional<Term::Difference> part = order.sides.difference.as_difference();
    if (part && order.sides.is_monotonic && (only_time(part->x) & held) != 0)
      kept |= only_time(part->y);
  }
  return kept;
}

void CloseCalls::keep_only(TimeVariables kept) {
  std::erase_if(orders_, [&](const Order& order) {
    return (order.sides.difference.variables() & ~kept) != 0;
  });
}

std::uint64_t CloseCalls::hash(TimeVariables kept) const {
  std::uint64_t hash = 0;
  for (const auto& [sides, is_strict] : orders_) {
    if ((sides.difference.variables() & ~kept) == 0)
      hash +=
          Hasher::term(sides.left_recipe, sides.right_recipe, sides.difference.hash(), is_strict);
  }
  return hash;
}

} // namespace ctlpool::engine::cached
