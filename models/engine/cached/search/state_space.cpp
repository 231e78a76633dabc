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
  stays_.clear();
  successors_.clear();
  details_.clear();
  early_loads_.clear();
  was_run_ = true;
  run_to_ = {};
  arrival_ = {stepper_.fingerprint(), &stepper_.subject_order()};
}

void StateSpace::return_to_start() {
  runner_.require_same_assumptions();
  while (frames_.size() > 1) leave();
  stays_.back().to_run = {stays_.back().bookmark.mark, ThreadSet::only(0)};
}

void StateSpace::arrive_by_memo(const Frame& frame) {
  runner_.charge(1);
  was_run_ = false;
  way_in_ = successors_.back();
  successors_.pop_back();
  arrival_ = {way_in_.fingerprint, &frame.order, nullptr, way_in_.was_lucky, way_in_.is_excused};
  if (way_in_.detail == none) return;
  const Detail& detail = details_[way_in_.detail];
  arrival_.order = &detail.order;
  arrival_.recorded = detail.recorded ? &*detail.recorded : nullptr;
}

bool StateSpace::run_next() {
  if (stays_.size() < frames_.size()) return false;
  for (Stay& stay = stays_.back(); stay.to_run.next();) {
    ++transitions_;
    runner_.charge(cost_of_a_transition);
    runner_.return_to(stay.bookmark);
    if (!stay.to_run.advance(stepper_, &runner_.steps())) throw Halted();
    if (stepper_.was_idle()) continue;
    arrive_by_running();
    return true;
  }
  return false;
}

void StateSpace::arrive_by_running() {
  was_run_ = true;
  const std::optional<Outcome>& recorded = stepper_.recorded();
  arrival_ = {0, &stepper_.subject_order(), recorded ? &*recorded : nullptr, stepper_.was_lucky(),
              stepper_.is_excused()};
  run_to_.parts.count = 0;
  const ThreadSet alive = stepper_.alive();
  if (alive.empty()) return;
  if (memo_ != nullptr) {
    runner_.require_same_assumptions();
    run_to_ = runner_.take_apart(memo_->steps.parts, Lineup().with(alive));
  }
  if (run_to_.parts.is_split()) {
    const PartTable::Survey survey = memo_->steps.parts.survey(run_to_.parts);
    arrival_.fingerprint = survey.fingerprint();
    order_run_to_ = memo_->steps.parts.subject_order(run_to_.parts, survey);
    arrival_.order = &order_run_to_;
  } else {
    arrival_.fingerprint = stepper_.fingerprint();
  }
  table_->prefetch(arrival_.fingerprint);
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
  // The steps out of a split state are not run after this one, which a race between them needs.
  if (was_run_ && run_to_.parts.is_split()) look_ahead_for_races(false);
  const bool is_plain = !was_run_ && way_in_.detail == none;
  const Parts& source = was_run_   ? run_to_.parts
                        : is_plain ? frames_.back().parts
                                   : details_[way_in_.detail].parts;
  Parts& parts = frames_
                     .emplace_back(source, *arrival_.order, way_in_, successors_.size(),
                                   details_.size(), early_loads_.size())
                     .parts;
  if (is_plain) memo_->steps.effects[way_in_.hop.effect].apply_plainly(way_in_.hop.mover, parts);
  if (was_run_) stays_.push_back({runner_.here(run_to_.bookmark.lineup)});
  if (may_use_the_memo(parts)) return expand(shuffle);
  if (!splits_) {
    ++whole_states_;
    if (stepper_.may_split()) ++splittable_states_;
  }
  run_every_step(shuffle);
}

void StateSpace::leave() {
  const Frame& frame = frames_.back();
  successors_.erase(successors_.begin() + frame.first_successor, successors_.end());
  details_.erase(details_.begin() + frame.first_detail, details_.end());
  early_loads_.erase(early_loads_.begin() + frame.first_early_load, early_loads_.end());
  if (stays_.size() == frames_.size()) stays_.pop_back();
  frames_.pop_back();
}

void StateSpace::run_every_step(std::uint32_t shuffle) {
  runner_.return_to(catch_up());
  const ThreadSet threads = stepper_.runnable();
  if (stepper_.halted()) throw Halted();
  const int preferred = shuffle != 0 ? threads.nth(static_cast<int>(shuffle % threads.size())) : 0;
  stays_.back().to_run = {stays_.back().bookmark.mark, threads, preferred};
}

/// The successor that is added last is taken first. If its step is new, the machine is there.
void StateSpace::expand(std::uint32_t shuffle) {
  const Parts& parts = frames_.back().parts;
  const StepMemo& memo = memo_->steps;
  StepMemo::Entries entries = memo.find_all(parts);
  const PartTable::Survey survey = memo.parts.survey(parts);
  ThreadSet to_run;
  bool makes_progress = false;
  bool has_leader = false;
  std::uint32_t mover = shuffle != 0 ? shuffle % parts.count : 0;
  for (std::uint32_t turn = 0; turn < parts.count; ++turn) {
    mover = (mover != 0 ? mover : parts.count) - 1;
    if (entries[mover] == StepMemo::unknown || runner_.audits()) [[unlikely]] {
      entries[mover] = memo.find(parts, mover);
      if (entries[mover] == StepMemo::unknown || runner_.audits())
        entries[mover] = memo_->learner.learn(catch_up(), parts, mover);
    }
    const StepMemo::Entry& entry = memo[entries[mover]];
    makes_progress |= entry.readiness == Readiness::ready;
    has_leader |= entry.leading_count != 0;
    if (entry.is_settled || memo.must_run(parts, mover, entry, survey.trailing)) [[unlikely]] {
      if (entry.readiness != Readiness::blocked) to_run.add(static_cast<int>(mover));
      continue;
    }
    for (EffectId effect = entry.first_effect, end = effect + entry.effect_count; effect < end;
         ++effect)
      add_successor({mover, effect}, survey);
  }
  if (!makes_progress) return run_every_step(0); // a hang, or else a rest
  if (has_leader) to_run = to_run | memo.racers_in(parts, std::span(entries).first(parts.count));
  if (!to_run.empty()) run_steps_of(to_run);
}

void StateSpace::run_steps_of(ThreadSet movers) {
  const Runner::Bookmark& here = catch_up();
  ThreadSet slots;
  for (const int mover : movers) slots.add(here.lineup.slots[mover]);
  stays_.back().to_run = {here.mark, slots};
}

[[gnu::always_inline]] inline void StateSpace::add_successor(Hop hop,
                                                             const PartTable::Survey& survey) {
  StepMemo& memo = memo_->steps;
  const Effects::Effect& effect = memo.effects[hop.effect];
  Successor successor{survey.fingerprint(effect.gain), hop, none, effect.was_lucky,
                      effect.is_excused};
  const bool is_plain =
      effect.is_plain && !survey.ranked.has(static_cast<int>(hop.mover)) &&
      !memo.may_lead_to_an_early_load(frames_.back().parts, survey.loaders, hop.mover, hop.effect);
  if (!is_plain || runner_.audits()) {
    successor.detail = static_cast<std::uint32_t>(details_.size());
    const Word if_plain = std::exchange(successor.fingerprint, add_detail(hop));
    if (is_plain &&
        (successor.fingerprint != if_plain || details_.back().order != frames_.back().order))
      runner_.belie("it is not plain");
  }
  table_->prefetch(successor.fingerprint);
  successors_.push_back(successor);
  ++transitions_;
}

/// Returns the successor's fingerprint.
Word StateSpace::add_detail(Hop hop) {
  const StepMemo& memo = memo_->steps;
  Detail& detail = details_.emplace_back(frames_.back().parts, early_loads_.size());
  take(hop, detail);
  if (detail.parts.count == 0) return 0;
  PartTable::Survey survey = memo.parts.survey(detail.parts);
  const ThreadSet concerned = memo.effects[hop.effect].may_settle_others
                                  ? ThreadSet::all()
                                  : ThreadSet::only(static_cast<int>(hop.mover));
  EarlyLoads::take_all(
      [&] { return survey.loaders & concerned; },
      [&](int loader) {
        if (!may_use_the_memo(detail.parts) ||
            !(runner_.audits() ||
              memo.may_load_early(detail.parts.shared, detail.parts.owns[loader])) ||
            !take_early(hop, loader, survey.trailing))
          return false;
        survey = memo.parts.survey(detail.parts);
        return true;
      });
  if (detail.parts.count == 0) return 0;
  detail.order = memo.parts.subject_order(detail.parts, survey);
  return survey.fingerprint();
}

/// Adds that thread's load to the last detail, if it is settled.
bool StateSpace::take_early(Hop first, std::uint32_t loader, const TouchFilter& trailing) {
  const StepMemo& memo = memo_->steps;
  Detail& detail = details_.back();
  const Parts& parts = detail.parts;
  StepMemo::EntryId id = memo.find(parts, loader);
  if (id == StepMemo::unknown || runner_.audits()) {
    const Runner::Bookmark there =
        replay(catch_up(), frames_.back().parts, first, early_loads_of(detail));
    id = memo_->learner.learn(there, parts, loader);
  }
  const StepMemo::Entry& entry = memo[id];
  if (!entry.is_settled || memo.must_run(parts, loader, entry, trailing)) return false;
  take(early_loads_.emplace_back(loader, entry.first_effect), detail);
  ++detail.early_load_count;
  return true;
}

void StateSpace::take(Hop hop, Detail& detail) {
  Effects& effects = memo_->steps.effects;
  if (effects[hop.effect].records) {
    if (!detail.recorded) detail.recorded.emplace();
    effects.record(hop.effect, hop.mover, detail.parts, *detail.recorded);
  }
  effects.apply(hop.effect, hop.mover, detail.parts);
}

Runner::Bookmark StateSpace::replay(Runner::Bookmark from, Parts parts, Hop first,
                                    std::span<const Hop> early_loads) {
  from = runner_.replay(memo_->steps, from, first.mover, first.effect, parts);
  for (const Hop& hop : early_loads)
    from = runner_.replay(memo_->steps, from, hop.mover, hop.effect, parts);
  return from;
}

std::span<const StateSpace::Hop> StateSpace::early_loads_of(const Detail& detail) const {
  return std::span(early_loads_).subspan(detail.first_early_load, detail.early_load_count);
}

const Runner::Bookmark& StateSpace::catch_up() {
  for (std::size_t next = stays_.size(); next < frames_.size(); ++next) {
    const Successor& way_in = frames_[next].way_in;
    stays_.push_back({replay(stays_.back().bookmark, frames_[next - 1].parts, way_in.hop,
                             way_in.detail != none ? early_loads_of(details_[way_in.detail])
                                                   : std::span<const Hop>())});
  }
  return stays_.back().bookmark;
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
