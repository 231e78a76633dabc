#include "replay/misfit.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace ctlpool::replay {
namespace {

using trace::TraceStep;

/// The steps that are moves, in their order.
std::vector<const TraceStep*> operations_in(const std::vector<TraceStep>& trace) {
  std::vector<const TraceStep*> operations;
  for (const TraceStep& step : trace) {
    if (step.is_operation()) operations.push_back(&step);
  }
  return operations;
}

std::string function_of(const TraceStep& step) {
  return step.frames.empty() ? "" : step.frames.back().function;
}

} // namespace

std::vector<SavedMove> moves_of(const trace::Violation& violation) {
  const std::vector<const TraceStep*> operations = operations_in(violation.trace);
  std::vector<SavedMove> moves;
  for (const engine::Move& move : violation.schedule) {
    const TraceStep* const step =
        moves.size() < operations.size() ? operations[moves.size()] : nullptr;
    moves.push_back(step != nullptr ? SavedMove{move, step->thread, function_of(*step)}
                                    : SavedMove{move});
  }
  return moves;
}

engine::Schedule schedule_of(std::span<const SavedMove> moves) {
  engine::Schedule schedule;
  for (const SavedMove& move : moves) schedule.push_back(move.move);
  return schedule;
}

std::optional<Misfit> first_misfit(std::span<const SavedMove> moves, const run::Replay& run) {
  const auto operations = operations_in(run.violation ? run.violation->trace : run.trace);
  for (std::size_t index = 0; index < std::min(operations.size(), moves.size()); ++index) {
    const TraceStep& step = *operations[index];
    const SavedMove& move = moves[index];
    if (move.thread.empty() || function_of(step) == move.function) continue;
    if (step.frames.empty()) return Misfit{index, "it happens outside the code under test"};
    const trace::SourceFrame& frame = step.frames.back();
    return Misfit{index,
                  fmt::format("it happens in {} ({}:{})", frame.function,
                              std::filesystem::path(frame.file).filename().string(), frame.line)};
  }
  if (run.misfit.empty() || moves.empty()) return std::nullopt;
  return Misfit{std::min(run.moves_made, moves.size() - 1), run.misfit};
}

} // namespace ctlpool::replay
