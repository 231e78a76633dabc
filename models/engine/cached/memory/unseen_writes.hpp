#pragma once

#include <vector>

#include "engine/cached/memory/shadow_memory.hpp"

namespace ctlpool::engine::cached {

/// Finds out which undefined bytes a call of compiled library code writes, since that code keeps no
/// shadows. They hold a rare pattern during the call, and are compared with it afterwards.
class UnseenWrites {
public:
  UnseenWrites(Heap& heap, ShadowMemory& shadows, UndoLog& undo)
      : heap_(heap), shadows_(shadows), undo_(undo) {}

  /// Watches these bytes, as far as their block goes. No thread may stop before settle().
  /// A word of an object counts as written if any byte of it changes.
  void watch_object(Address start, std::size_t size) { watch(start, size, false); }
  /// The same, and all other blocks that these bytes point to.
  void watch_with_buffers(Address start, std::size_t size);
  /// Text counts as written up to the last byte that changes.
  void watch_text(Address start, std::size_t size) { watch(start, size, true); }

  /// Defines what was written, and puts back what is still undefined.
  void settle();

private:
  /// Undefined bytes that follow each other.
  struct Run {
    Address start;
    std::size_t size;
    bool is_text;
  };

  void watch(Address start, std::size_t size, bool is_text);

  Heap& heap_;
  ShadowMemory& shadows_;
  UndoLog& undo_;
  std::vector<Run> runs_;
  std::size_t count_ = 0; // of those in use, which backtracking out of a call takes back
};

} // namespace ctlpool::engine::cached
