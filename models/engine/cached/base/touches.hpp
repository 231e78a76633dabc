#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// A node's place in the shared part of a state, from 1.
using SharedNumber = std::uint32_t;

/// A place in the shared part. A fixed block needs no number: it has 0, and offsets are addresses.
constexpr Word shared_place(SharedNumber number, Word offset) {
  return number == 0 ? offset : Word{number} * heap_size * 2 + offset + model_size + heap_base;
}

/// An access to a shared word that no lockset protects.
struct Touch {
  Word word; // a shared_place
  bool writes;
  bool is_leading = false; // it comes before its step commits

  [[nodiscard]] bool may_race_with(const Touch& other) const {
    return word == other.word && (writes || other.writes);
  }
  auto operator<=>(const Touch&) const = default;
};

/// Stands for some touches in a quick test. Words may share a bit.
struct TouchFilter {
  void add(const Touch& touch) {
    (touch.writes ? writes : reads) |= Word{1} << (touch.word * 0x9e3779b97f4a7c15 >> 58U);
  }
  void add(const TouchFilter& other) {
    reads |= other.reads;
    writes |= other.writes;
  }
  [[nodiscard]] bool is_empty() const { return (reads | writes) == 0; }
  [[nodiscard]] bool may_race_with(const TouchFilter& other) const {
    return ((writes & (other.reads | other.writes)) | (reads & other.writes)) != 0;
  }

  Word reads = 0;
  Word writes = 0;
};

inline TouchFilter filter_of(std::span<const Touch> touches) {
  TouchFilter filter;
  for (const Touch& touch : touches) filter.add(touch);
  return filter;
}

inline bool may_race(std::span<const Touch> some, std::span<const Touch> others) {
  return std::ranges::any_of(some, [&](const Touch& touch) {
    return std::ranges::any_of(others,
                               [&](const Touch& other) { return touch.may_race_with(other); });
  });
}

} // namespace ctlpool::engine::cached
