#include "engine/cached/search/full_search.hpp"

#include <algorithm>
#include <ranges>

namespace ctlpool::engine::cached {

FullSearch::FullSearch(StateSpace& space, StateTable& finished, OutcomeSets& sets, unsigned seed)
    : space_(space), finished_(finished), sets_(sets), shuffles_(seed != 0), random_(seed) {}

void FullSearch::restart() {
  path_.clear();
  open_.clear();
  symmetries_.clear();
  traps_.clear();
  chains_.assign(2048, none);
  space_.restart(finished_);
  push();
}

Pause FullSearch::run(std::uint64_t steps) try {
  for (const std::uint64_t last = space_.work() + steps; space_.work() < last;) {
    if (path_.empty()) return Pause::finished;
    if (space_.next()) explore_arrival();
    else if (!pop()) return Pause::found;
  }
  return Pause::out_of_steps;
} catch (const Halted&) {
  finding_ = space_.halt();
  return Pause::found;
} catch (const Outdated&) {
  return Pause::out_of_steps;
}

void FullSearch::explore_arrival() {
  Visit& visit = path_.back();
  ++visit.transitions_taken;
  const StateSpace::Arrival& arrival = space_.arrival();
  visit.recorded = arrival.recorded != nullptr ? OutcomeSets::pack(*arrival.recorded) : 0;
  visit.was_lucky = arrival.was_lucky;
  if (arrival.is_excused) traps_.add_way_out(visit.index);
  if (arrival.fingerprint == 0) {
    if (!visit.was_lucky) traps_.add_way_out(visit.index);
    return reach(OutcomeSets::nothing_further);
  }
  if (const auto known = finished_.find(arrival.fingerprint)) {
    reach(sets_.by_subject(*known, *arrival.order));
    if (!visit.was_lucky) traps_.add_way_out(visit.index);
    space_.meet_again(true);
  } else if (const std::uint32_t index = find_open(arrival.fingerprint); index != none) {
    visit.lowest_reached = std::min(visit.lowest_reached, index);
    if (!visit.was_lucky) traps_.add_step(visit.index, index);
    if (*arrival.order != open_[index].order) symmetries_.push_back({index, *arrival.order});
    space_.meet_again(false);
  } else {
    push();
  }
}

void FullSearch::reach(OutcomeSets::Id outcomes) {
  Visit& visit = path_.back();
  visit.outcomes = sets_.unite(visit.outcomes, sets_.extend(outcomes, visit.recorded));
}

void FullSearch::link(std::uint32_t index) {
  std::uint32_t& head = chains_[open_[index].fingerprint & (chains_.size() - 1)];
  open_[index].next_in_chain = std::exchange(head, index);
}

std::uint32_t FullSearch::find_open(Word fingerprint) const {
  std::uint32_t index = chains_[fingerprint & (chains_.size() - 1)];
  while (index != none && open_[index].fingerprint != fingerprint)
    index = open_[index].next_in_chain;
  return index;
}

void FullSearch::push() {
  const auto index = static_cast<std::uint32_t>(open_.size());
  if (2 * open_.size() > chains_.size()) {
    chains_.assign(2 * chains_.size(), none);
    for (std::uint32_t earlier = 0; earlier < index; ++earlier) link(earlier);
  }
  const auto shuffle = shuffles_ ? static_cast<std::uint32_t>(random_()) : 0;
  open_.emplace_back(space_.arrival().fingerprint, none, path_.empty() ? none : path_.back().index,
                     path_.empty() ? 0 : path_.back().transitions_taken, shuffle,
                     *space_.arrival().order);
  link(index);
  path_.emplace_back(index, index);
  space_.enter(shuffle);
}

Path FullSearch::path_to(std::uint32_t index) {
  std::vector<const OpenState*> way;
  for (; open_[index].parent != none; index = open_[index].parent) way.push_back(&open_[index]);
  space_.return_to_start();
  for (const OpenState* state : way | std::views::reverse) {
    for (std::uint32_t taken = 0; taken < state->ordinal; ++taken) {
      if (!space_.next()) space_.lose_the_way();
    }
    space_.enter(state->shuffle);
  }
  return space_.steps_to_last_state();
}

bool FullSearch::pop() {
  Visit visit = path_.back();
  path_.pop_back();
  const bool ends_component = visit.lowest_reached == visit.index;
  if (ends_component) {
    if (const auto trapped = traps_.close(visit.index, static_cast<std::uint32_t>(open_.size()))) {
      finding_ = {path_to(*trapped), {.fault = livelock()}};
      return false;
    }
    close_component(visit);
  }
  space_.leave();
  if (path_.empty()) {
    root_outcomes_ = visit.outcomes;
  } else {
    if (const Visit& parent = path_.back(); !parent.was_lucky) {
      if (ends_component) traps_.add_way_out(parent.index);
      else traps_.add_step(parent.index, visit.index);
    }
    path_.back().lowest_reached = std::min(path_.back().lowest_reached, visit.lowest_reached);
    reach(visit.outcomes);
  }
  return true;
}

/// Nothing is recorded along a cycle, so all the states of a component have the same outcomes.
void FullSearch::close_component(Visit& root) {
  const auto in_component = [&](const Symmetry& symmetry) { return symmetry.index >= root.index; };
  if (!symmetries_.empty() && in_component(symmetries_.back())) [[unlikely]] {
    for (OutcomeSets::Id before = OutcomeSets::no_outcome;
         !std::ranges::equal(sets_.members(before), sets_.members(root.outcomes));) {
      before = root.outcomes;
      for (const Symmetry& symmetry : symmetries_) {
        if (!in_component(symmetry)) continue;
        const OutcomeSets::Id placed = sets_.by_place(root.outcomes, open_[symmetry.index].order);
        root.outcomes = sets_.unite(root.outcomes, sets_.by_subject(placed, symmetry.order));
      }
    }
    std::erase_if(symmetries_, in_component);
  }
  for (; open_.size() > root.index; open_.pop_back()) {
    const OpenState& state = open_.back();
    chains_[state.fingerprint & (chains_.size() - 1)] = state.next_in_chain;
    finished_.put(state.fingerprint, sets_.by_place(root.outcomes, state.order));
  }
}

} // namespace ctlpool::engine::cached
