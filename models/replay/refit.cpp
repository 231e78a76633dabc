#include "replay/refit.hpp"

#include <algorithm>
#include <map>

#include "replay/misfit.hpp"

namespace ctlpool::replay {
namespace {

using Moves = std::vector<SavedMove>;

constexpr std::size_t most_moves_followed = 200'000; // in all tries together
constexpr std::size_t cost_of_an_edit = 2;           // a move that does not fit yet costs 1

/// Each way to get past the move at `index`, which may be the end. A move with no thread's name is
/// not held against its function.
std::vector<Moves> edits_at(const Moves& moves, std::size_t index, const run::Replay& run) {
  std::vector<Moves> edits;
  const auto place = [&] { return edits.back().begin() + static_cast<std::ptrdiff_t>(index); };
  const auto insert = [&](const engine::Move& move) {
    edits.push_back(moves);
    edits.back().insert(place(), {move});
  };
  if (index == moves.size()) {
    if (!run.possible.empty()) insert(run.possible.front());
    return edits;
  }
  const engine::Move& stuck = moves[index].move;
  const auto own = std::ranges::find(run.possible, stuck.thread, &engine::Move::thread);
  if (index < run.moves_made) { // the same operation, in another function
    insert({stuck.thread, stuck.operation});
    edits.push_back(moves);
    *place() = {stuck};
  } else if (own != run.possible.end()) {
    insert(*own);
  } else { // its thread waits for another, which has more to do than it had
    std::ranges::for_each(run.possible, insert);
  }
  edits.push_back(moves);
  edits.back().erase(place());
  return edits;
}

} // namespace

std::optional<Moves> refit(const SavedSchedule& saved, const Follow& follow) {
  struct Draft {
    Moves moves;
    std::size_t edits;
  };
  std::multimap<std::size_t, Draft> by_cost{{0, {saved.moves, 0}}};
  for (std::size_t followed = 0; followed < most_moves_followed && !by_cost.empty();) {
    const Draft draft = std::move(by_cost.extract(by_cost.begin()).mapped());
    const run::Replay run = follow(schedule_of(draft.moves));
    followed += draft.moves.size() + 100; // a run's start costs as much as that
    if (run.violation && run.violation->property == saved.property) {
      Moves moves = moves_of(*run.violation);
      moves.resize(run.moves_made);
      return moves;
    }
    if (draft.edits > saved.moves.size() / 2) continue; // it would be another schedule
    const std::optional<Misfit> misfit = first_misfit(draft.moves, run);
    const std::size_t index = misfit ? misfit->index : draft.moves.size();
    for (Moves& moves : edits_at(draft.moves, index, run))
      by_cost.emplace(draft.moves.size() - index + cost_of_an_edit * draft.edits,
                      Draft{std::move(moves), draft.edits + 1});
  }
  return std::nullopt;
}

} // namespace ctlpool::replay
