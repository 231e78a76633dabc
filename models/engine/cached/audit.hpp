#pragma once

#include <cstdint>
#include <set>

#include "engine/engine.hpp"

// A second, plain search over the same machine, with which the tests check each reduction.
namespace ctlpool::engine::cached {

/// What makes two states the same.
enum class Identity : std::uint8_t {
  renamed,       // as for explore()
  with_outcomes, // also what has been recorded, which each of the following includes
  by_address,    // without renaming
  with_history,  // also all that each thread has ever read, which does not rest on the pass
  unmerged,      // as `renamed`, but every operation is a step, so there are more paths
};

struct Audit {
  std::uint64_t paths = 0; // modulo 2^64
  std::uint64_t states = 0;
  /// Found the plain way, with what has been recorded as part of the state. Empty for `renamed`.
  std::set<Outcome> outcomes{};
};

/// Counts the complete schedules of a program that has no cycle and no fault. If states that are
/// taken for the same really have the same future, a finer Identity gives the same count.
Audit audit(const Program& program, Observer& observer, Identity identity);

} // namespace ctlpool::engine::cached
