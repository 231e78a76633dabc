#pragma once

#include <optional>

#include "engine/cached/base/time_boxes.hpp"
#include "engine/cached/time/rounding.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

/// What a box stands for.
struct Boxed {
  Term term;
  bool is_real = false;
  std::uint8_t advances = 0; // the constants that were added to it one after the other
  Rounding rounding{};       // exact, unless the search follows rounding

  [[nodiscard]] TimeVariables variables() const {
    return term.variables() | (rounding.formula ? rounding.formula->variables() : 0);
  }
  bool operator==(const Boxed&) const = default;
};

/// Gives each Boxed one index, which is the same in every process of a search. It takes no lock,
/// since a worker process may be killed at any moment.
class BoxTable {
public:
  /// None if the table is full.
  std::optional<std::uint32_t> index_of(const Boxed& boxed);
  /// No box will get this index. False if one has it already.
  bool reserve(std::uint32_t index);
  /// Null if no box has this index.
  [[nodiscard]] const Boxed* find(std::uint32_t index) const;

private:
  static constexpr std::uint32_t indices = 1U << box_index_bits;
  /// A plain number that has a box's tag is seldom an index in use as well.
  static constexpr std::uint32_t capacity = indices / 4;

  static constexpr std::uint32_t reserved = capacity + 1;

  struct Shared {
    std::uint32_t used;
    std::array<std::uint32_t, indices> entry_at; // counted from 1, or `reserved`
    std::array<Boxed, capacity> entries;
  };

  support::Region region_{sizeof(Shared), support::Sharing::with_children};
  Shared* shared_ = region_.as<Shared>();
};

} // namespace ctlpool::engine::cached
