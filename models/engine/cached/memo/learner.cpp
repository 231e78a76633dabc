#include "engine/cached/memo/learner.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace ctlpool::engine::cached {

StepMemo::EntryId Learner::learn(const Runner::Bookmark& at, const Parts& parts,
                                 std::uint32_t mover) {
  Stepper& stepper = runner_.stepper();
  const StepMemo::Place place = memo_.place_of(parts, mover);
  const bool is_known = place.entry != StepMemo::unknown;
  if (is_known && memo_[place.entry].must_run) return place.entry;
  const int slot = at.lineup.slots[mover];
  before_ = &runner_.look_at(memo_.parts, at, parts);

  stepper.watcher().claim(*before_, slot);
  stepper.watcher().start();
  StepMemo::Entry entry{.readiness = stepper.readiness(slot)};
  const Reach::Report reach = stepper.watcher().stop();
  if (reach.has_strayed) runner_.belie("whether it can be taken depends on other threads");
  entry.scope = place.scope.with({.glance = reach.glance});
  entry.waits_at_a_settled_load =
      is_known ? memo_[place.entry].is_settled
               : memo_.parts.own(parts.owns[mover]).loads && stepper.waits_at_a_settled_load(slot);
  runner_.require_same_assumptions();
  StepMemo::Entry unmemoised = entry;
  unmemoised.must_run = true;

  sightings_.clear();
  touches_.clear();
  if (entry.readiness != Readiness::blocked) {
    entry.is_settled = entry.waits_at_a_settled_load;
    if (!watch_all_ways(at, mover, entry)) entry = unmemoised;
  }
  if (is_known) {
    compare(memo_[place.entry], entry, parts, mover);
    return place.entry;
  }
  if (!entry.must_run && !add_effects(parts, mover, entry)) entry = unmemoised;
  if (entry.effect_count != 0 && sightings_.back().after.is_split())
    runner_.note_way(at, mover, entry.first_effect, last_reached_);
  return memo_.add(place, parts, mover, entry);
}

bool Learner::watch_all_ways(const Runner::Bookmark& at, std::uint32_t mover,
                             StepMemo::Entry& entry) {
  Transition transition{.thread = at.lineup.slots[mover], .is_early = entry.is_settled};
  if (!watch(at, transition, entry)) return false;
  if (entry.is_settled && transition.choices.met > 0) { // the search must try the other answers
    entry.is_settled = false;
    sightings_.clear();
    return watch_all_ways(at, mover, entry);
  }
  while (transition.choices.advance()) {
    if (!watch(at, transition, entry)) return false;
  }
  std::ranges::sort(touches_, {},
                    [](const Touch& touch) { return std::pair(!touch.is_leading, touch); });
  touches_.erase(std::ranges::unique(touches_).begin(), touches_.end());
  return touches_.size() <= UINT16_MAX;
}

/// Returns false if the step has to be run in every state.
bool Learner::watch(const Runner::Bookmark& at, Transition& transition, StepMemo::Entry& entry) {
  Stepper& stepper = runner_.stepper();
  const int slot = transition.thread;
  runner_.return_to(at);
  stepper.watcher().start();
  runner_.step(transition);
  const Reach::Report reach = stepper.watcher().stop();
  stepper.remember_footprint();
  if (reach.has_strayed) return false;
  Parts after;
  Word released = 0;
  numbers_.clear();
  if (!stepper.alive().empty()) {
    const Runner::Place reached = runner_.take_apart(memo_.parts, at.lineup.with(stepper.alive()));
    last_reached_ = reached.bookmark;
    after = reached.parts;
    if (!after.is_split()) return false;
    for (const Split::Shared& shared : before_->shared)
      numbers_.push_back(stepper.shared_number_of(*shared.node));
    released = released_blocks(slot);
  }
  entry.scope = entry.scope.with({released, reach.glance});
  touches_.insert(touches_.end(), reach.touches.begin(), reach.touches.end());
  sightings_.push_back({.after = after,
                        .thread_ends = !stepper.alive().has(slot),
                        .renumbering = memo_.parts.renumbering(numbers_),
                        .recorded = stepper.recorded(),
                        .transition = transition.as_taken(),
                        .was_lucky = stepper.was_lucky(),
                        .is_excused = stepper.is_excused(),
                        .has_stored = reach.has_stored});
  return true;
}

/// Whether the blocks that were loose still are, whichever other threads hold them. That is so if
/// no way to them is gone, and if they lead to nothing that has just lost its root.
bool Learner::keeps_loose_blocks(int slot) const {
  const Stepper& stepper = runner_.stepper();
  const Split& after = runner_.last_split();
  for (std::size_t index = before_->rooted; index < before_->shared.size(); ++index) {
    if (numbers_[index] <= after.rooted) return false;
    const Split::Shared& old = before_->shared[index];
    const Split::Shared& now = after.shared[numbers_[index] - 1];
    if (old.holders.has(slot) && !now.holders.has(slot)) return false;
    if (now.summary.must_be_found != old.summary.must_be_found) return false;
    if (!std::ranges::equal(stepper.targets_of(old), stepper.targets_of(now))) return false;
    for (const Node* target : stepper.targets_of(old)) {
      const auto rooted = std::span(before_->shared).first(before_->rooted);
      if (stepper.shared_number_of(*target) > after.rooted &&
          std::ranges::find(rooted, target, &Split::Shared::node) != rooted.end())
        return false;
    }
  }
  return true;
}

Word Learner::released_blocks(int slot) const {
  const Split& after = runner_.last_split();
  const bool are_loose_ones_too = after.has_ties || !keeps_loose_blocks(slot);
  Word released = 0;
  for (std::size_t index = 0; index < numbers_.size(); ++index) {
    const bool is_rooted = numbers_[index] != 0 && numbers_[index] <= after.rooted;
    if (!is_rooted && (index < before_->rooted || are_loose_ones_too))
      released |= PartTable::bit_of(static_cast<SharedNumber>(index + 1));
  }
  return released;
}

bool Learner::add_effects(const Parts& parts, std::uint32_t mover, StepMemo::Entry& entry) {
  memo_.add_touches(entry, touches_);
  entry.first_effect = static_cast<EffectId>(memo_.effects.size());
  entry.effect_count = static_cast<std::uint32_t>(sightings_.size());
  // The search takes the first effect first, and the machine is where the last sighting was made.
  return std::ranges::all_of(sightings_ | std::views::reverse, [&](const Sighting& seen) {
    const std::uint32_t threads = seen.after.count + (seen.thread_ends ? 1 : 0);
    const std::uint32_t started = std::max(threads, parts.count) - parts.count;
    entry.most_started = std::max(entry.most_started, static_cast<std::uint8_t>(started));
    return memo_.effects.add(parts, mover, entry.scope, seen, runner_.stepper().named_subjects());
  });
}

void Learner::compare(const StepMemo::Entry& known, const StepMemo::Entry& now, const Parts& parts,
                      std::uint32_t mover) {
  if (parts.count + known.most_started > Parts::most_threads) return; // it will be run anyway
  if (now.must_run) runner_.belie("it uses something outside its key");
  if (now.readiness != known.readiness) runner_.belie("its readiness differs");
  if (!known.scope.covers(now.scope)) runner_.belie("it needs a wider scope");
  if (!std::ranges::equal(touches_, memo_.touches_of(known)))
    runner_.belie("it touches other words");
  const auto effects =
      std::views::iota(known.first_effect, known.first_effect + known.effect_count);
  const auto explains = [&](EffectId effect, const Sighting& seen) {
    return memo_.effects.explains(effect, parts, mover, seen);
  };
  for (const Sighting& seen : sightings_) {
    if (std::ranges::none_of(effects, [&](EffectId effect) { return explains(effect, seen); }))
      runner_.belie("it has a further result");
  }
  for (const EffectId effect : effects) {
    if (std::ranges::none_of(sightings_,
                             [&](const Sighting& seen) { return explains(effect, seen); }))
      runner_.belie("it lacks a result");
  }
}

} // namespace ctlpool::engine::cached
