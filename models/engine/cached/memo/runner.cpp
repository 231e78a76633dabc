#include "engine/cached/memo/runner.hpp"

#include <stdexcept>
#include <string>

namespace ctlpool::engine::cached {

void Runner::restart() {
  version_ = stepper_.assumptions_version();
  steps_.clear();
  stepper_.reset();
}

void Runner::step(Transition& transition) {
  charge(cost_of_a_step);
  const bool goes_on = stepper_.step(transition);
  steps_.push_back(transition);
  require_same_assumptions();
  if (!goes_on) throw Halted();
}

Parts Runner::take_apart(PartTable& table, const std::optional<Lineup>& lineup, Split& split) {
  if (!lineup || !stepper_.may_split()) return {};
  charge(cost_of_a_split);
  if (!stepper_.split(split)) return {};
  return table.parts_of(split, *lineup, [&](int slot) { return stepper_.outline_of(split, slot); });
}

Runner::Bookmark Runner::replay(StepMemo& memo, const Bookmark& from, std::uint32_t mover,
                                EffectId effect, Parts& parts) {
  memo.effects.apply(effect, mover, parts);
  const bool is_certain = memo.effects[effect].is_certain && !audits_;
  std::optional<Lineup> lineup;
  const auto leads_there = [&](Transition& transition) {
    return_to(from);
    step(transition);
    lineup = from.lineup.with(stepper_.alive());
    if (!is_certain) return take_apart(memo.parts, lineup, split_) == parts;
    stepper_.settle();
    return lineup && lineup->count == parts.count;
  };

  Transition transition = memo.effects.transition_of(effect);
  transition.thread = from.lineup.slots[mover];
  if (leads_there(transition)) return here(lineup.value());
  transition.choices = {};
  do {
    if (leads_there(transition)) return here(lineup.value());
  } while (transition.choices.advance());
  belie("it leads to another state");
}

void Runner::belie(const char* what) {
  require_same_assumptions();
  if (audits_) throw std::logic_error(std::string("a memoised step is wrong: ") + what);
  stepper_.give_up_splitting();
  throw Outdated();
}

} // namespace ctlpool::engine::cached
