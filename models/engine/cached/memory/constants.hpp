#pragma once

#include <algorithm>
#include <span>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// The bounds of a program's constants. They lie outside the model's memory, since they are no part
/// of the state, but with gaps like its blocks.
class Constants {
public:
  /// As offsets from the base.
  struct Extent {
    std::uint64_t start;
    std::uint64_t size;
    std::uint64_t end_of_gap;
  };

  Constants() = default;
  Constants(Address base, std::span<const Extent> extents)
      : base_(base), extents_(extents), size_(extents.empty() ? 0 : extents.back().end_of_gap) {}

  /// The constant that the address points into or near, if any.
  [[nodiscard]] const Extent* find(Address address) const {
    if (address - base_ >= size_) return nullptr;
    return &*std::ranges::upper_bound(extents_, address - base_, {}, &Extent::end_of_gap);
  }

  [[nodiscard]] bool is_overrun(Address address, std::size_t size) const {
    const Extent* const constant = find(address);
    if (constant == nullptr || size == 0) return false;
    const std::size_t offset = address - base_ - constant->start;
    return offset > constant->size || size > constant->size - offset;
  }

private:
  Address base_ = 0;
  std::span<const Extent> extents_;
  std::size_t size_ = 0;
};

} // namespace ctlpool::engine::cached
