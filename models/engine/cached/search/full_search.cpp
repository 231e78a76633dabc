#include "engine/cached/search/full_search.hpp"

#include <algorithm>

#include "engine/cached/search/lookahead.hpp"

namespace ctlpool::engine::cached {

FullSearch::FullSearch(Stepper& stepper, StateTable& finished, OutcomeSets& sets, unsigned seed)
    : stepper_(stepper), finished_(finished), sets_(sets), shuffles_(seed != 0), random_(seed) {}

void FullSearch::restart() {
  path_.clear();
  open_.clear();
  symmetries_.clear();
  traps_.clear();
  chains_.assign(512, none);
  version_ = stepper_.assumptions_version();
  stepper_.reset();
  push(stepper_.fingerprint());
}

Pause FullSearch::run(std::uint64_t steps) {
  for (const std::uint64_t last = transitions_ + steps; transitions_ < last;) {
    if (path_.empty()) return Pause::finished;
    if (!(path_.back().branching.next() ? explore_transition() : pop())) return Pause::found;
  }
  return Pause::out_of_steps;
}

Finding FullSearch::finding() {
  Path steps;
  stepper_.reset();
  for (Transition transition : finding_.path) {
    // Once another process refutes an assumption, the path may name a thread that cannot run.
    if (stepper_.assumptions_version() != version_ || !stepper_.advance(transition, &steps)) break;
  }
  return {steps, finding_.halt};
}

bool FullSearch::halt_here() {
  finding_ = {path_through(path_), stepper_.halt()};
  return false;
}

bool FullSearch::explore_transition() {
  Visit& visit = path_.back();
  ++transitions_;
  if (!visit.branching.advance(stepper_)) return halt_here();
  if (stepper_.was_idle()) return true;
  visit.recorded = stepper_.recorded();
  visit.was_lucky = stepper_.was_lucky();
  if (stepper_.is_excused()) traps_.add_way_out(visit.index);
  if (stepper_.alive().empty()) {
    if (!visit.was_lucky) traps_.add_way_out(visit.index);
    reach(OutcomeSets::nothing_further);
    return true;
  }
  const Word fingerprint = stepper_.fingerprint();
  finished_.prefetch(fingerprint);
  const SubjectOrder& order = stepper_.subject_order();
  bool is_finished = false;
  if (const std::uint32_t index = find_open(fingerprint); index != none) {
    visit.lowest_reached = std::min(visit.lowest_reached, index);
    if (!visit.was_lucky) traps_.add_step(visit.index, index);
    if (order.key != open_[index].order.key) symmetries_.push_back({index, order});
  } else if (const auto known = finished_.find(fingerprint)) {
    reach(sets_.by_subject(*known, order));
    if (!visit.was_lucky) traps_.add_way_out(visit.index);
    is_finished = true;
  } else {
    return push(fingerprint);
  }
  std::optional<Transition> halting;
  if (look_ahead(stepper_, stepper_.possible_rivals(is_finished), &Branching::advance, halting))
    return true;
  halt_here();
  if (halting) finding_.path.push_back(*halting);
  return false;
}

void FullSearch::reach(OutcomeSets::Id outcomes) {
  Visit& visit = path_.back();
  visit.outcomes = sets_.unite(visit.outcomes,
                               visit.recorded ? sets_.extend(outcomes, *visit.recorded) : outcomes);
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

bool FullSearch::push(Word fingerprint) {
  const ThreadSet threads = stepper_.runnable();
  if (stepper_.halted()) return halt_here();
  const auto index = static_cast<std::uint32_t>(open_.size());
  if (2 * open_.size() > chains_.size()) {
    chains_.assign(2 * chains_.size(), none);
    for (std::uint32_t earlier = 0; earlier < index; ++earlier) link(earlier);
  }
  OpenState& state =
      open_.emplace_back(fingerprint, none, none, Transition(), stepper_.subject_order());
  if (!path_.empty()) {
    state.parent = path_.back().index;
    state.arrival = path_.back().branching.taken();
  }
  link(index);
  const int preferred = shuffles_ ? threads.nth(static_cast<int>(random_() % threads.size())) : 0;
  path_.push_back({{stepper_.mark(), threads, preferred}, index, index});
  return true;
}

Path FullSearch::path_to(std::uint32_t index) const {
  Path path;
  for (; open_[index].parent != none; index = open_[index].parent)
    path.push_back(open_[index].arrival);
  std::ranges::reverse(path);
  return path;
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
