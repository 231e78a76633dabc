#include "engine/cached/search/state_space.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "engine/cached/search/lookahead.hpp"

namespace ctlpool::engine::cached {
namespace {

/// A thread that is alone refutes no assumption, so its steps teach less than they seem to.
bool may_use_the_memo(const Parts& parts) { return parts.count > 1; }

} // namespace

void StateSpace::restart() {
  runner_.restart();
  const bool needs_a_memo = splits_ && stepper_.may_split();
  if (!needs_a_memo || version_of_memo_ != runner_.version()) memo_.reset();
  if (needs_a_memo && memo_ == nullptr) memo_ = std::make_unique<Memo>(runner_, most_bytes_);
  version_of_memo_ = runner_.version();
  frames_.clear();
  frames_run_ = 0;
  successors_.clear();
  hops_.clear();
  records_.clear();
  way_in_ = none;
  parts_run_to_ = {};
  arrival_ = {stepper_.fingerprint()};
}

void StateSpace::return_to_start() {
  runner_.require_same_assumptions();
  while (frames_.size() > 1) leave();
  frames_.back().to_run = {frames_.back().bookmark.mark, ThreadSet::only(0)};
}

bool StateSpace::next() {
  Frame& frame = frames_.back();
  if (frame.next == successors_.size()) return run_next(frame);
  runner_.charge(1);
  way_in_ = frame.next++;
  const Successor& successor = successors_[way_in_];
  const Effects::Effect& effect = memo_->steps.effects[hops_[successor.first_hop].effect];
  arrival_ = {successor.fingerprint,
              successor.record != none ? &records_[successor.record] : nullptr, effect.was_lucky,
              effect.is_excused};
  return true;
}

bool StateSpace::run_next(Frame& frame) {
  while (frame.to_run.next()) {
    ++transitions_;
    runner_.charge(cost_of_a_transition);
    runner_.steps().resize(frame.bookmark.steps);
    if (!frame.to_run.advance_and_log(stepper_, runner_.steps())) throw Halted();
    if (stepper_.was_idle()) continue;
    arrive_by_running();
    return true;
  }
  return false;
}

void StateSpace::arrive_by_running() {
  way_in_ = none;
  const std::optional<Outcome>& recorded = stepper_.recorded();
  arrival_ = {0, recorded ? &*recorded : nullptr, stepper_.was_lucky(), stepper_.is_excused()};
  parts_run_to_.count = 0;
  const ThreadSet alive = stepper_.alive();
  if (alive.empty()) return;
  if (memo_ != nullptr) {
    runner_.require_same_assumptions();
    const std::optional<Lineup> lineup = Lineup().with(alive);
    parts_run_to_ = runner_.take_apart(memo_->steps.parts, lineup, split_);
    lineup_run_to_ = lineup.value_or(Lineup());
  }
  arrival_.fingerprint = parts_run_to_.is_split() ? memo_->steps.parts.fingerprint(parts_run_to_)
                                                  : stepper_.fingerprint();
}

SubjectOrder StateSpace::subject_order() const {
  const Parts& parts = way_in_ != none ? successors_[way_in_].parts : parts_run_to_;
  return parts.is_split() ? memo_->steps.parts.subject_order(parts) : stepper_.subject_order();
}

void StateSpace::meet_again(bool is_finished) {
  if (way_in_ == none) look_ahead_for_races(is_finished);
}

void StateSpace::look_ahead_for_races(bool is_explored) {
  const ThreadSet rivals = stepper_.possible_rivals(is_explored);
  if (rivals.empty()) return;
  runner_.charge(rivals.size() * Runner::cost_of_a_step);
  const Runner::Bookmark here = runner_.here({});
  std::optional<Transition> halting;
  const bool goes_on = look_ahead(stepper_, rivals, &Branching::advance, halting);
  if (!goes_on && !halting) throw Halted();
  runner_.return_to(here);
  if (!halting) return;
  if (!stepper_.advance(*halting, &runner_.steps())) throw Halted();
  runner_.require_same_assumptions();
  throw std::logic_error("a step that had halted did not when it was taken again");
}

void StateSpace::enter(std::uint32_t shuffle) {
  const bool was_run = way_in_ == none;
  // The steps out of a split state are not run after this one, which a race between them needs.
  if (was_run && parts_run_to_.is_split()) look_ahead_for_races(false);
  const auto successors = static_cast<std::uint32_t>(successors_.size());
  frames_.push_back({.parts = was_run ? parts_run_to_ : successors_[way_in_].parts,
                     .way_in = way_in_,
                     .first_successor = successors,
                     .next = successors,
                     .first_hop = static_cast<std::uint32_t>(hops_.size()),
                     .first_record = static_cast<std::uint32_t>(records_.size())});
  if (was_run) {
    frames_.back().bookmark = runner_.here(lineup_run_to_);
    frames_run_ = frames_.size();
  }
  if (may_use_the_memo(frames_.back().parts)) return expand(shuffle);
  if (!splits_) {
    ++whole_states_;
    if (stepper_.may_split()) ++splittable_states_;
  }
  run_every_step(shuffle);
}

void StateSpace::leave() {
  const Frame& frame = frames_.back();
  successors_.resize(frame.first_successor);
  hops_.resize(frame.first_hop);
  records_.resize(frame.first_record);
  frames_.pop_back();
  frames_run_ = std::min(frames_run_, frames_.size());
}

void StateSpace::run_every_step(std::uint32_t shuffle) {
  runner_.return_to(catch_up());
  const ThreadSet threads = stepper_.runnable();
  if (stepper_.halted()) throw Halted();
  const int preferred = shuffle != 0 ? threads.nth(static_cast<int>(shuffle % threads.size())) : 0;
  frames_.back().to_run = {frames_.back().bookmark.mark, threads, preferred};
}

void StateSpace::expand(std::uint32_t shuffle) {
  const Parts& parts = frames_.back().parts;
  const StepMemo& memo = memo_->steps;
  std::array<StepMemo::EntryId, Parts::most_threads> entries{};
  bool makes_progress = false;
  for (std::uint32_t mover = 0; mover < parts.count; ++mover) {
    entries[mover] = entry_of(parts, mover, hops_.size());
    makes_progress |= memo[entries[mover]].readiness == Readiness::ready;
  }
  if (!makes_progress) return run_every_step(shuffle); // a hang, or else a rest

  const ThreadSet racers = memo.racers_in(parts, entries);
  ThreadSet to_run;
  for (std::uint32_t turn = 0, mover = shuffle % parts.count; turn < parts.count;
       ++turn, mover = mover + 1 < parts.count ? mover + 1 : 0) {
    const StepMemo::Entry& entry = memo[entries[mover]];
    if (entry.readiness == Readiness::blocked) continue;
    if (racers.has(static_cast<int>(mover)) || entry.is_settled ||
        memo.must_run(parts, mover, entry)) {
      to_run.add(catch_up().lineup.slots[mover]);
      continue;
    }
    const EffectId end = entry.first_effect + entry.effect_count;
    for (EffectId effect = entry.first_effect; effect < end; ++effect)
      add_successor({mover, effect});
  }
  if (!to_run.empty()) frames_.back().to_run = {catch_up().mark, to_run};
}

void StateSpace::take(Hop hop, Successor& successor) {
  Effects& effects = memo_->steps.effects;
  if (effects[hop.effect].records) [[unlikely]] {
    if (successor.record == none) {
      successor.record = static_cast<std::uint32_t>(records_.size());
      records_.emplace_back();
    }
    effects.record(hop.effect, hop.mover, successor.parts, records_.back());
  }
  effects.apply(hop.effect, hop.mover, successor.parts);
  hops_.push_back(hop);
}

/// As Stepper::advance does, this goes on with every load that may be taken early.
void StateSpace::add_successor(Hop hop) {
  const StepMemo& memo = memo_->steps;
  const std::size_t first_hop = hops_.size();
  Successor& successor = successors_.emplace_back(frames_.back().parts, 0, first_hop, 0, none);
  const Parts& parts = successor.parts;
  ++transitions_; // now, since its learning has been paid for
  take(hop, successor);
  const bool concerns_all = memo.effects[hop.effect].may_settle_others;
  for (std::uint32_t loader = concerns_all ? 0 : hop.mover;
       loader < parts.count && (concerns_all || loader == hop.mover);) {
    if (memo.parts.own(parts.owns[loader]).loads && may_use_the_memo(parts) &&
        hops_.size() - first_hop <= Stepper::most_early_loads) {
      const StepMemo::Entry& entry = memo[entry_of(parts, loader, first_hop)];
      if (entry.is_settled && !memo.must_run(parts, loader, entry)) {
        take({loader, entry.first_effect}, successor);
        continue;
      }
    }
    ++loader;
  }
  successor.fingerprint = parts.count != 0 ? memo.parts.fingerprint(parts) : 0;
  successor.end_hop = static_cast<std::uint32_t>(hops_.size());
}

/// `parts` is where the hops from `first_hop` on lead from the last state.
StepMemo::EntryId StateSpace::entry_of(const Parts& parts, std::uint32_t mover,
                                       std::size_t first_hop) {
  const StepMemo::EntryId known = memo_->steps.find(parts, mover).entry;
  if (known != StepMemo::unknown && !runner_.audits()) [[likely]]
    return known;
  const Runner::Bookmark there =
      replay(catch_up(), frames_.back().parts, std::span(hops_).subspan(first_hop));
  return memo_->learner.learn(there, parts, mover);
}

Runner::Bookmark StateSpace::replay(Runner::Bookmark from, Parts parts, std::span<const Hop> hops) {
  for (const Hop& hop : hops)
    from = runner_.replay(memo_->steps, from, hop.mover, hop.effect, parts);
  return from;
}

const Runner::Bookmark& StateSpace::catch_up() {
  for (; frames_run_ < frames_.size(); ++frames_run_) {
    const Frame& before = frames_[frames_run_ - 1];
    const Successor& way_in = successors_[frames_[frames_run_].way_in];
    frames_[frames_run_].bookmark =
        replay(before.bookmark, before.parts,
               std::span(hops_).subspan(way_in.first_hop, way_in.end_hop - way_in.first_hop));
  }
  return frames_.back().bookmark;
}

Path StateSpace::steps_to_last_state() {
  runner_.return_to(catch_up());
  return runner_.steps();
}

void StateSpace::lose_the_way() {
  if (memo_ != nullptr) runner_.belie("the way to a livelock cannot be found again");
  runner_.require_same_assumptions();
  throw std::logic_error("the way to a livelock cannot be found again");
}

} // namespace ctlpool::engine::cached
