#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "replay/schedule_file.hpp"
#include "run/result.hpp"

// Holds a run against the moves that it was given.
namespace ctlpool::replay {

std::vector<SavedMove> moves_of(const trace::Violation& violation);
engine::Schedule schedule_of(std::span<const SavedMove> moves);

struct Misfit {
  std::size_t index;
  std::string why;
};

/// The engine notices another operation. The same operation in another function is noticed here.
std::optional<Misfit> first_misfit(std::span<const SavedMove> moves, const run::Replay& run);

} // namespace ctlpool::replay
