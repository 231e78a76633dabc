#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace ctlpool::engine::cached {

/// Finds the states of a strongly connected component that cannot leave it without luck: without a
/// spurious wake-up, say. States go by their indices on Tarjan's stack.
class Traps {
public:
  void clear() {
    edges_.clear();
    ways_out_.clear();
  }

  /// A step that needs no luck, to a state of the same component or of one that is not finished.
  void add_step(std::uint32_t from, std::uint32_t to) { edges_.emplace_back(to, from); }
  /// The same, to an end or to a finished state, from which an end can be reached without luck.
  void add_way_out(std::uint32_t from) {
    if (ways_out_.empty() || ways_out_.back() != from) ways_out_.push_back(from);
  }

  /// Takes the steps of the component [first, end), and returns its first trapped state, if any.
  std::optional<std::uint32_t> close(std::uint32_t first, std::uint32_t end);

private:
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges_; // to, from
  std::vector<std::uint32_t> ways_out_;
};

} // namespace ctlpool::engine::cached
