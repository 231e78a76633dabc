#pragma once

#include <cstdint>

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

  Summary summary;
  Word visit = 0;   // the walk's, to number the node
  Word mention = 0; // the latest edge that was made to it, among all that ever were
};

} // namespace ctlpool::engine::cached
