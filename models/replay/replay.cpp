#include "replay/replay.hpp"

#include <fmt/format.h>

#include "replay/misfit.hpp"
#include "support/cache_pruning.hpp"
#include "support/digest.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::replay {
namespace {

namespace fs = std::filesystem;
using trace::TraceStep;

constexpr std::size_t max_attachment_bytes = std::size_t{4} << 20U;

std::string in_function(const std::string& function) {
  return function.empty() ? "" : " in " + function;
}

} // namespace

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

  const std::optional<Misfit> misfit = first_misfit(saved.moves, run);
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
  const fs::path folder = support::keep_fresh(
      layout.cache / support::entry_name(support::Digest().add(file.name).add(file.text)));
  fs::create_directories(folder);
  support::write_atomically(folder / file.name, file.text);
  return folder / file.name;
}

} // namespace ctlpool::replay
