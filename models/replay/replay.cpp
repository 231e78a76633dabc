#include "replay/replay.hpp"

#include <fmt/format.h>

#include "support/digest.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::replay {
namespace {

namespace fs = std::filesystem;
using trace::TraceStep;

constexpr std::size_t max_attachment_bytes = std::size_t{4} << 20U;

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

std::string in_function(const std::string& function) {
  return function.empty() ? "" : " in " + function;
}

struct Misfit {
  std::size_t index;
  std::string why;
};

/// The engine notices another operation. The same operation in another function is noticed here.
std::optional<Misfit> first_misfit(const SavedSchedule& saved, const run::Replay& run) {
  const auto operations = operations_in(run.violation ? run.violation->trace : run.trace);
  for (std::size_t index = 0; index < std::min(operations.size(), saved.moves.size()); ++index) {
    const TraceStep& step = *operations[index];
    const SavedMove& move = saved.moves[index];
    if (move.thread.empty() || function_of(step) == move.function) continue;
    if (step.frames.empty()) return Misfit{index, "it happens outside the code under test"};
    const trace::SourceFrame& frame = step.frames.back();
    return Misfit{index, fmt::format("it happens in {} ({}:{})", frame.function,
                                     fs::path(frame.file).filename().string(), frame.line)};
  }
  if (run.misfit.empty() || saved.moves.empty()) return std::nullopt;
  return Misfit{std::min(run.moves_made, saved.moves.size() - 1), run.misfit};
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

engine::Schedule schedule_of(const SavedSchedule& saved) {
  engine::Schedule schedule;
  for (const SavedMove& move : saved.moves) schedule.push_back(move.move);
  return schedule;
}

run::Result judge(const SavedSchedule& saved, run::Replay run, const std::string& search_command) {
  run::Result result{.scenario = saved.name,
                     .variant = saved.code.variant,
                     .states = 1,
                     .transitions = run.moves_made};
  const std::vector<TraceStep>& trace = run.violation ? run.violation->trace : run.trace;
  for (std::size_t index = 1; index < trace.size(); ++index) {
    const std::optional<Ctl> from = trace[index - 1].ctl;
    const std::optional<Ctl> to = trace[index].ctl;
    if (from && to && from != to) result.ctl_transitions.emplace(*from, *to);
  }

  const std::optional<Misfit> misfit = first_misfit(saved, run);
  if (misfit) {
    const SavedMove& move = saved.moves[misfit->index];
    result.notes.push_back(fmt::format(
        "the schedule no longer fits at step {} of {}, which was {}{}{}: now {}", misfit->index + 1,
        saved.moves.size(), move.thread.empty() ? "" : move.thread + "'s ",
        name_of(move.move.operation), in_function(move.function), misfit->why));
  }
  if (run.violation) {
    result.verdict = run::Verdict::violated;
    if (run.violation->property != saved.property)
      result.notes.push_back(
          fmt::format("when it was saved, it broke {}", name_of(saved.property)));
    result.violation = std::move(run.violation);
    result.violation->schedule.resize(run.moves_made);
  } else if (misfit) {
    result.limit = fmt::format("a misfit at step {}", misfit->index + 1);
  } else {
    result.limit = "the end of the schedule";
    result.notes.push_back(fmt::format("all {} steps fit, but {} no longer breaks on them; that "
                                       "says nothing about other schedules",
                                       saved.moves.size(), name_of(saved.property)));
  }
  if (misfit || !result.violation) result.notes.push_back("for a fresh search: " + search_command);
  return result;
}

Attachment attach(const fs::path& file) {
  return {file.filename(), support::read_file(file, max_attachment_bytes)};
}

fs::path unpack(const Attachment& file, const support::Layout& layout) {
  layout.create_cache();
  const fs::path folder = layout.cache / support::Digest().add(file.name).add(file.text).hex();
  fs::create_directories(folder);
  support::write_atomically(folder / file.name, file.text);
  return folder / file.name;
}

} // namespace ctlpool::replay
