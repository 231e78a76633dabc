#pragma once

#include <cstdint>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// A block's place in the list of live ones, by index. A long schedule has mostly dead blocks.
struct alignas(word_size) LiveLinks {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  std::uint32_t older = none;
  std::uint32_t newer = none;
};

/// Goes through that list. The block that it stands at may be freed meanwhile.
template <class Linked> class LiveRange {
public:
  using Direction = std::uint32_t LiveLinks::*;

  LiveRange(Linked* blocks, std::uint32_t first, Direction direction)
      : blocks_(blocks), index_(first), direction_(direction) {}

  [[nodiscard]] LiveRange begin() const { return *this; }
  [[nodiscard]] static std::uint32_t end() { return LiveLinks::none; }
  Linked& operator*() const { return blocks_[index_]; }
  void operator++() { index_ = blocks_[index_].links.*direction_; }
  bool operator==(std::uint32_t index) const { return index_ == index; }

private:
  Linked* blocks_;
  std::uint32_t index_;
  Direction direction_;
};

} // namespace ctlpool::engine::cached
