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

void StateSpace::restart(const StateTable& table) {
  table_ = &table;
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
  run_to_ = {};
  arrival_ = {stepper_.fingerprint()};
}

void StateSpace::return_to_start() {
  runner_.require_same_assumptions();
  while (frames_.size() > 1) leave();
  frames_.back().to_run = {frames_.back().bookmark.mark, ThreadSet::only(0)};
}

bool StateSpace::next() {
  Frame& frame = frames_.back();
  while (frame.next == successors_.size()) {
    if (frame.is_expanded) return run_next(frame);
    expand();
  }
  runner_.charge(1);
  way_in_ = frame.next++;
  const Successor& successor = successors_[way_in_];
  arrival_ = {successor.fingerprint,
              successor.record != none ? &records_[successor.record] : nullptr, successor.was_lucky,
              successor.is_excused};
  return true;
}

bool StateSpace::run_next(Frame& frame) {
  while (frame.to_run.next()) {
    ++transitions_;
    runner_.charge(cost_of_a_transition);
    runner_.return_to(frame.bookmark);
    if (!frame.to_run.advance(stepper_, &runner_.steps())) throw Halted();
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
  run_to_.parts.count = 0;
  const ThreadSet alive = stepper_.alive();
  if (alive.empty()) return;
  if (memo_ != nullptr) {
    runner_.require_same_assumptions();
    run_to_ = runner_.take_apart(memo_->steps.parts, Lineup().with(alive));
  }
  arrival_.fingerprint = run_to_.parts.is_split() ? memo_->steps.parts.fingerprint(run_to_.parts)
                                                  : stepper_.fingerprint();
  table_->prefetch(arrival_.fingerprint);
}

SubjectOrder StateSpace::subject_order() const {
  const Parts& parts = way_in_ != none ? successors_[way_in_].parts : run_to_.parts;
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
  const auto advance = [this](Branching& ahead) { return ahead.advance(stepper_); };
  const bool goes_on = look_ahead(stepper_, rivals, advance, halting);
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
  if (was_run && run_to_.parts.is_split()) look_ahead_for_races(false);
  const auto successors = static_cast<std::uint32_t>(successors_.size());
  frames_.push_back({.parts = was_run ? run_to_.parts : successors_[way_in_].parts,
                     .way_in = way_in_,
                     .first_successor = successors,
                     .next = successors,
                     .first_hop = static_cast<std::uint32_t>(hops_.size()),
                     .first_record = static_cast<std::uint32_t>(records_.size())});
  if (was_run) {
    frames_.back().bookmark = runner_.here(run_to_.bookmark.lineup);
    frames_run_ = frames_.size();
  }
  if (Frame& frame = frames_.back(); may_use_the_memo(frame.parts)) {
    frame.first_mover = static_cast<std::uint8_t>(shuffle % frame.parts.count);
    return expand();
  }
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
  frames_.back().is_expanded = true;
}

/// It learns only for the successor that is to be taken next, and else goes on later. The machine
/// is then where it will be needed if that successor is new.
void StateSpace::expand() {
  Frame& frame = frames_.back();
  const Parts& parts = frame.parts;
  const StepMemo& memo = memo_->steps;
  StepMemo::Entries entries = memo.find_all(parts);
  for (; frame.turn < parts.count; ++frame.turn, frame.effect = 0) {
    const std::uint32_t place = frame.first_mover + frame.turn;
    const std::uint32_t mover = place < parts.count ? place : place - parts.count;
    if (entries[mover] == StepMemo::unknown || runner_.audits()) [[unlikely]] {
      entries[mover] = entry_of(parts, mover, hops_.size(), frame.next == successors_.size());
      if (entries[mover] == StepMemo::unknown) return;
    }
    const StepMemo::Entry& entry = memo[entries[mover]];
    if (!entry.is_settled && !memo.must_run(parts, mover, entry)) {
      for (const EffectId first = entry.first_effect, count = entry.effect_count;
           frame.effect < count; ++frame.effect) {
        if (!add_successor({mover, first + frame.effect})) return;
      }
    }
  }
  choose_steps_to_run(std::span(entries).first(parts.count));
}

void StateSpace::choose_steps_to_run(std::span<const StepMemo::EntryId> entries) {
  const Parts& parts = frames_.back().parts;
  const StepMemo& memo = memo_->steps;
  ThreadSet movers = memo.racers_in(parts, entries);
  bool makes_progress = false;
  for (std::uint32_t mover = 0; mover < parts.count; ++mover) {
    const StepMemo::Entry& entry = memo[entries[mover]];
    makes_progress |= entry.readiness == Readiness::ready;
    if (entry.readiness != Readiness::blocked &&
        (entry.is_settled || memo.must_run(parts, mover, entry)))
      movers.add(static_cast<int>(mover));
  }
  if (!makes_progress) return run_every_step(0); // a hang, or else a rest
  frames_.back().is_expanded = true;
  if (movers.empty()) return;
  const Runner::Bookmark& here = catch_up();
  ThreadSet slots;
  for (const int mover : movers) slots.add(here.lineup.slots[mover]);
  frames_.back().to_run = {here.mark, slots};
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
/// Returns false, and adds nothing, if one has to be learned while other successors wait.
bool StateSpace::add_successor(Hop hop) {
  const StepMemo& memo = memo_->steps;
  const bool is_next = frames_.back().next == successors_.size();
  const std::size_t first_hop = hops_.size();
  const Effects::Effect effect = memo.effects[hop.effect];
  Successor& successor = successors_.emplace_back(frames_.back().parts, 0, first_hop, 0, none,
                                                  effect.was_lucky, effect.is_excused);
  const Parts& parts = successor.parts;
  take(hop, successor);
  const bool concerns_all = effect.may_settle_others;
  for (std::uint32_t loader = concerns_all ? 0 : hop.mover;
       loader < parts.count && (concerns_all || loader == hop.mover);) {
    if (memo.parts.own(parts.owns[loader]).loads && may_use_the_memo(parts) &&
        hops_.size() - first_hop <= Stepper::most_early_loads) {
      const StepMemo::EntryId id = entry_of(parts, loader, first_hop, is_next);
      if (id == StepMemo::unknown) {
        if (successor.record != none) records_.pop_back();
        hops_.resize(first_hop);
        successors_.pop_back();
        return false;
      }
      if (const StepMemo::Entry& entry = memo[id];
          entry.is_settled && !memo.must_run(parts, loader, entry)) {
        take({loader, entry.first_effect}, successor);
        continue;
      }
    }
    ++loader;
  }
  successor.fingerprint = parts.count != 0 ? memo.parts.fingerprint(parts) : 0;
  table_->prefetch(successor.fingerprint);
  successor.end_hop = static_cast<std::uint32_t>(hops_.size());
  ++transitions_;
  return true;
}

/// `parts` is where the hops from `first_hop` on lead from the last state.
StepMemo::EntryId StateSpace::entry_of(const Parts& parts, std::uint32_t mover,
                                       std::size_t first_hop, bool may_learn) {
  const StepMemo::EntryId known = memo_->steps.find(parts, mover).entry;
  if (known != StepMemo::unknown && !runner_.audits()) [[likely]]
    return known;
  if (!may_learn) return StepMemo::unknown;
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
