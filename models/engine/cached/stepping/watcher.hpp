#pragma once

#include <cstdint>

#include "engine/cached/machine/machine.hpp"
#include "engine/cached/state/split.hpp"

namespace ctlpool::engine::cached {

/// Tells what one thread's steps use beside the shared part and its own: of memory, of the other
/// threads and of the observer's notes.
class Watcher {
public:
  explicit Watcher(Machine& machine) : machine_(machine) {}

  /// The split must be of the present state, from which each step that is watched starts.
  void claim(const Split& split, int slot);
  void start();
  Reach::Report stop();

private:
  [[nodiscard]] std::uint32_t own_threads() const;
  [[nodiscard]] std::uint32_t foreign_subjects() const;

  Machine& machine_;
  int mover_ = 0;
  ThreadSet other_threads_;
  std::uint32_t claimed_subjects_ = 0;
};

} // namespace ctlpool::engine::cached
