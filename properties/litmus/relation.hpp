#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace ctlpool::litmus {

inline constexpr int most_events = 64;

/// A set of events, by their numbers.
using Events = std::uint64_t;

/// A relation among the first `size` events.
class Relation {
public:
  explicit Relation(int size) : size_(size) {}

  template <class Test> static Relation where(int size, Test test) {
    Relation relation(size);
    for (int from = 0; from < size; ++from) {
      for (int to = 0; to < size; ++to)
        relation.rows_[from] |= test(from, to) ? Events{1} << to : 0;
    }
    return relation;
  }
  template <class Test> static Relation identity_on(int size, Test test) {
    Relation relation(size);
    for (int event = 0; event < size; ++event)
      relation.rows_[event] = test(event) ? Events{1} << event : 0;
    return relation;
  }

  [[nodiscard]] bool has(int from, int to) const { return (rows_[from] >> to & 1U) != 0; }

  Relation operator|(const Relation& other) const {
    return by_rows([&](int from) { return rows_[from] | other.rows_[from]; });
  }
  Relation operator&(const Relation& other) const {
    return by_rows([&](int from) { return rows_[from] & other.rows_[from]; });
  }
  Relation operator-(const Relation& other) const {
    return by_rows([&](int from) { return rows_[from] & ~other.rows_[from]; });
  }
  /// This, and then the other.
  Relation operator*(const Relation& other) const {
    return by_rows([&](int from) {
      Events row = 0;
      for (Events left = rows_[from]; left != 0; left &= left - 1)
        row |= other.rows_[std::countr_zero(left)];
      return row;
    });
  }
  [[nodiscard]] Relation optional() const {
    return by_rows([&](int from) { return rows_[from] | Events{1} << from; });
  }
  [[nodiscard]] Relation repeated() const {
    Relation closure = *this;
    for (int via = 0; via < size_; ++via) {
      for (int from = 0; from < size_; ++from)
        closure.rows_[from] |= closure.has(from, via) ? closure.rows_[via] : 0;
    }
    return closure;
  }

  [[nodiscard]] bool is_empty() const { return rows_ == decltype(rows_){}; }
  [[nodiscard]] bool is_irreflexive() const {
    return (*this & Relation(size_).optional()).is_empty();
  }

private:
  template <class Row> [[nodiscard]] Relation by_rows(Row row) const {
    Relation result(size_);
    for (int from = 0; from < size_; ++from) result.rows_[from] = row(from);
    return result;
  }

  int size_;
  std::array<Events, most_events> rows_{};
};

} // namespace ctlpool::litmus
