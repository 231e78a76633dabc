#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// Every change that has been seen of an atomic at a fixed address. It starts as zeroed memory,
/// which processes may share, and it never allocates.
class ValueGraph {
public:
  struct Values {
    static constexpr std::size_t capacity = 24;
    std::array<Word, capacity> values{};
    std::size_t count = 0;

    [[nodiscard]] std::span<const Word> all() const { return std::span(values).first(count); }
  };

  /// Whether the change would add nothing to any future.
  bool has(Address place, Word from, Word to);
  /// Returns true if the change breaks something that has been relied on.
  bool add(Address place, Word from, Word to);

  /// The values that can follow `value`, itself first; nothing if they are too many, or addresses.
  [[nodiscard]] std::optional<Values> future_of(Address place, Word value) const;
  /// The same, for a caller who builds on the answer.
  std::optional<Values> rely_on_future_of(Address place, Word value);

private:
  static constexpr std::uint32_t capacity = 512;
  static constexpr std::size_t filter_size = 4096;

  struct Change {
    std::atomic<Address> place; // written last
    Word from;
    Word to;
  };

  std::atomic<bool>& is_relied_on(Address place, Word value);

  std::atomic<std::uint32_t> count_;
  std::array<Change, capacity> changes_;
  std::array<std::atomic<Word>, capacity> recent_; // hashes of changes that are in the list
  std::array<std::atomic<bool>, filter_size> relied_on_;
};

} // namespace ctlpool::engine::cached
