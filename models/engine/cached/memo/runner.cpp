#include "engine/cached/memo/runner.hpp"

#include <ranges>
#include <stdexcept>
#include <string>

namespace ctlpool::engine::cached {

void Runner::restart() {
  version_ = stepper_.assumptions_version();
  steps_.clear();
  trail_.clear();
  stepper_.reset();
}

void Runner::step(Transition& transition) {
  charge(cost_of_a_step);
  const bool goes_on = stepper_.step(transition);
  steps_.push_back(transition);
  require_same_assumptions();
  if (!goes_on) throw Halted();
}

Parts Runner::split_at(PartTable& table, const Bookmark& present) {
  charge(cost_of_a_split);
  KeptSplit& kept = splits_[present.steps % splits_.size()];
  const Split& split = kept.split;
  kept.serial = 0;
  if (!stepper_.split(kept.split, present.lineup.all())) return {};
  kept.serial = present.serial;
  return table.parts_of(split, present.lineup,
                        [&](int slot) { return stepper_.outline_of(split, slot); });
}

Runner::Place Runner::take_apart(PartTable& table, const std::optional<Lineup>& lineup) {
  stepper_.settle();
  const Bookmark present = here(lineup.value_or(Lineup()));
  return {present, lineup && stepper_.may_split() ? split_at(table, present) : Parts()};
}

const Split& Runner::look_at(PartTable& table, const Bookmark& at, const Parts& parts) {
  return_to(at);
  if (kept_at(at.steps).serial != at.serial && split_at(table, at) != parts)
    belie("one of those before it has led to another state");
  return kept_at(at.steps).split;
}

Runner::Bookmark Runner::replay(StepMemo& memo, const Bookmark& from, std::uint32_t mover,
                                EffectId effect, Parts& parts) {
  memo.effects.apply(effect, mover, parts);
  for (const Way& way : trail_ | std::views::reverse) {
    if (way.to.steps <= from.steps) break;
    if (way.from == from.serial && way.mover == mover && way.effect == effect) return way.to;
  }
  const Bookmark to = run_again(memo, from, mover, effect, parts);
  note_way(from, mover, effect, to);
  return to;
}

Runner::Bookmark Runner::run_again(StepMemo& memo, const Bookmark& from, std::uint32_t mover,
                                   EffectId effect, const Parts& after) {
  const bool is_certain = memo.effects[effect].is_certain && !audits_;
  Bookmark to;
  const auto leads_there = [&](Transition& transition) {
    return_to(from);
    step(transition);
    const std::optional<Lineup> lineup = from.lineup.with(stepper_.alive());
    if (!lineup || lineup->count != after.count) return false;
    stepper_.settle();
    to = here(*lineup);
    return is_certain || split_at(memo.parts, to) == after;
  };

  Transition transition = memo.effects.transition_of(effect, from.lineup.slots[mover]);
  if (leads_there(transition)) return to;
  transition.choices = {};
  do {
    if (leads_there(transition)) return to;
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
