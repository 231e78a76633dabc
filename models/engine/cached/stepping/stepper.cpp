#include "engine/cached/stepping/stepper.hpp"

#include <algorithm>
#include <functional>

namespace ctlpool::engine::cached {

bool Stepper::step(Transition& transition) {
  if (before_each_step_) before_each_step_();
  mover_before_ = machine_.threads[transition.thread].node.summary.hash;
  footprint_ = {};
  recorded_.reset();
  movers_ = {};
  const bool goes_on = machine_.step(transition);
  was_lucky_ = machine_.execution.was_lucky();
  is_excused_ = machine_.execution.is_excused();
  absorb(transition.thread);
  return goes_on;
}

bool Stepper::may_idle(int slot) const {
  const Assumptions& assumptions = machine_.assumptions;
  if (assumptions.holds(Assumption::loads_see_the_newest)) [[likely]]
    return false;
  const Operation next = pending(slot).operation;
  return assumptions.holds(Assumption::nothing_is_trapped) &&
         !machine_.execution.mode().unreduced &&
         (next == Operation::load || next == Operation::update || next == Operation::yield);
}

// All that such a step does is to rule stores out, so it can be dropped from any execution.
void Stepper::step_unless_idle(Transition& transition) {
  was_idle_ = false;
  if (!may_idle(transition.thread)) [[likely]] {
    step(transition);
    return;
  }
  const OwnStates::State before = own_states_.of(transition.thread);
  const Mark start = mark();
  was_idle_ = step(transition) && !machine_.execution.had_effect() && !recorded_ &&
              !machine_.memory.accesses.has_left_a_mark() &&
              own_states_.of(transition.thread) == before;
  if (was_idle_) restore(start);
}

bool Stepper::advance(Transition& transition, Path* log) {
  step_unless_idle(transition);
  if (was_idle_) return true;
  if (log != nullptr) log->push_back(transition);
  EarlyLoads::take_all([this] { return alive(); },
                       [&](int slot) {
                         return pending(slot).operation == Operation::load && !halted() &&
                                early_loads_.waits_at_a_settled_load(slot) && take_early(slot, log);
                       });
  remember_footprint();
  return !halted();
}

bool Stepper::take_early(int slot, Path* log) {
  const Mark before = mark();
  Transition early{.thread = slot, .is_early = true};
  if (machine_.step(early) && early.choices.met > 0) { // the search must try the other answers
    restore(before);
    return false;
  }
  if (log != nullptr) log->push_back(early);
  absorb(slot);
  return true;
}

void Stepper::absorb(int thread) {
  movers_.add(thread);
  const Footprint& footprint = machine_.memory.accesses.footprint();
  footprint_.reads |= footprint.reads;
  footprint_.writes |= footprint.writes;
  footprint_.frees |= footprint.frees;
  if (const std::optional<Outcome>& recorded = machine_.observation.recorded()) {
    if (!recorded_) recorded_.emplace();
    std::ranges::transform(*recorded_, *recorded, recorded_->begin(), std::bit_or<>());
  }
}

void Stepper::for_each_changed_part(int thread, const std::function<void(const Part&)>& visit) {
  constexpr std::uint32_t most_words = 256;
  const Heap& heap = machine_.memory.heap;
  heap.for_each_changed([&](const Block& block) {
    for (std::uint32_t index = 0; index < std::min(block.word_count(), most_words); ++index) {
      const Address word = block.start + index * word_size;
      const Word value = *at(word) & ~machine_.assumptions.word(block.usage_at(word)).write_only;
      if (!in_model(without_tag(value))) visit({block.usage_at(word), value, word, thread});
    }
  });
  summaries_.settle();
  if (!alive().has(thread)) return;
  Hasher sites;
  machine_.threads[thread].for_each_frame(
      [&](const CallSite& site, const Word* /*values*/) { sites.add(address_of(&site)); },
      [](Address /*start*/, std::size_t /*size*/) {});
  visit({sites.value(), machine_.threads[thread].node.summary.hash, 0, thread});
}

ThreadSet Stepper::possible_rivals(bool is_explored) const {
  ThreadSet rivals;
  if ((footprint_.reads | footprint_.writes) == 0) return rivals;
  // Otherwise all that could race is part of the state.
  if (!machine_.assumptions.holds(Assumption::communication_synchronises)) return rivals;
  const Footprints& known = machine_.assumptions.footprints();
  for (const int slot : alive()) {
    if (movers_ != ThreadSet::only(slot) &&
        (!is_explored || known.may_race(footprint_, machine_.threads[slot].node.summary.hash)))
      rivals.add(slot);
  }
  return rivals;
}

} // namespace ctlpool::engine::cached
