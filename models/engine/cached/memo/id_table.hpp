#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/state/state_table.hpp"

namespace ctlpool::engine::cached {

inline Word key_of_pair(std::uint32_t first, std::uint32_t second) {
  return Hasher::of(Word{first} << 32U | second);
}

/// A map from hashes to ids, for keys that are asked for again and again. A depth-first search
/// keeps to few of them at a time, so the latest are kept where one load finds them.
class IdTable {
public:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  explicit IdTable(std::size_t most_bytes) : all_(most_bytes, support::Sharing::this_process) {}

  [[nodiscard]] std::uint32_t find(Word key) const {
    Latest& latest = latest_[key % latest_count];
    if (latest.key != key) [[unlikely]]
      fetch(key, latest);
    return latest.id;
  }
  void put(Word key, std::uint32_t id) {
    all_.put(std::max<Word>(key, 1), id);
    latest_[key % latest_count] = {key, id};
  }

private:
  static constexpr std::size_t latest_count = 8192;

  struct Latest {
    Word key = 0;
    std::uint32_t id = none;
  };

  [[gnu::noinline]] void fetch(Word key, Latest& latest) const {
    latest = {key, all_.find(std::max<Word>(key, 1)).value_or(none)};
  }

  StateTable all_;
  mutable std::vector<Latest> latest_{latest_count};
};

} // namespace ctlpool::engine::cached
