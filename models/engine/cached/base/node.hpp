#pragma once

#include <cstdint>
#include <utility>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// A heap block or a thread, as a node of the graph that the fingerprint walks. A step changes few
/// nodes, so the rest keep their summaries.
struct Node {
  /// All zero once the block is freed or the thread has ended.
  struct Summary {
    Word hash = 0; // of everything but which nodes it points to
    std::uint32_t first_edge = 0;
    std::uint32_t edge_count : 31 = 0;
    std::uint32_t must_be_found : 1 = 0; // it is part of the state even if nothing points to it
  };

  /// Gives a walk so many numbers above the result, which no node has had. Nodes keep their last
  /// ones, so they rise across all the searches of a process.
  static Word reserve_numbers(std::size_t count) {
    static constinit Word next = 0;
    return std::exchange(next, next + count);
  }

  Summary summary;
  Word visit = 0;   // the walk's, to number the node
  Word mention = 0; // the latest edge that was made to it, among all that ever were
  Word record = 0;  // the Splitter's
  Word claim = 0;   // see Reach
};

} // namespace ctlpool::engine::cached
