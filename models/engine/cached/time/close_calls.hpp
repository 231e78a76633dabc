#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/cached/time/term.hpp"

namespace ctlpool::engine::cached {

/// Whether one rounded number is less than another, where their terms are too close to tell.
struct CloseCall {
  std::uint64_t left_recipe; // see Rounding
  std::uint64_t right_recipe;
  Term difference; // of the terms
  bool is_monotonic;
};

/// How such comparisons came out. A processor gives the same answer again, and a deadline that has
/// passed for one reading has passed for each later one.
class CloseCalls {
public:
  /// Says whether a term is at most 0 for sure.
  using IsCertain = std::function<bool(const Term&)>;

  [[nodiscard]] std::optional<bool> answer_to(const CloseCall& call,
                                              const IsCertain& is_certain) const;
  void add(const CloseCall& call, bool is_less, const IsCertain& is_certain);

  /// Adds the readings that the program has dropped, and at which a deadline was seen to be over.
  [[nodiscard]] TimeVariables with_witnesses(TimeVariables held) const;
  void keep_only(TimeVariables kept);
  [[nodiscard]] std::uint64_t hash(TimeVariables kept) const;

private:
  /// The left number is less than the right one, or else at most equal to it.
  struct Order {
    CloseCall sides;
    bool is_strict;

    [[nodiscard]] bool implies(const Order& other, const IsCertain& is_certain) const;
  };
  static Order order_of(const CloseCall& call, bool is_less);

  std::vector<Order> orders_;
};

} // namespace ctlpool::engine::cached
