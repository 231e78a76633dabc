#include "engine/cached/search/shallow_search.hpp"

#include <algorithm>
#include <utility>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/search/lookahead.hpp"

namespace ctlpool::engine::cached {

ShallowSearch::ShallowSearch(Stepper& stepper, std::size_t most_bytes, Cost cost, Effort effort,
                             Filter wanted)
    : stepper_(stepper), best_allowance_(most_bytes, support::Sharing::this_process), cost_(cost),
      effort_(effort), wanted_(std::move(wanted)) {}

void ShallowSearch::restart(int bound) {
  best_allowance_.clear();
  path_.clear();
  keys_on_path_.clear();
  escapes_.clear();
  confined_ = false;
  stepper_.reset();
  enter(0, bound, true);
}

bool ShallowSearch::note_halt() {
  if (!stepper_.halted() || !wanted_(stepper_.halt())) return true;
  finding_ = {path_through(path_), stepper_.halt()};
  return false;
}

bool ShallowSearch::enter(int last_thread, int allowance, bool event_is_free) {
  ThreadSet threads = stepper_.runnable();
  if (threads.empty()) return note_halt();
  const bool is_thorough = effort_ == Effort::thorough;
  const bool can_go_on = threads.has(last_thread);
  const Word state = stepper_.fingerprint();
  const Word key = std::max<Word>(
      Hasher::of(state, can_go_on ? stepper_.number_of_thread(last_thread) : 0, event_is_free), 1);
  const auto best = best_allowance_.find(key);
  if (best && *best >= static_cast<std::uint32_t>(allowance))
    return !is_thorough || look_beyond(!stepper_.was_lucky() && keys_on_path_.contains(key));
  best_allowance_.put(key, static_cast<std::uint32_t>(allowance));

  const Stepper::Mark here = stepper_.mark();
  const bool switch_is_free = cost_ == Cost::preemptions && !can_go_on;
  if (allowance == 0 && !switch_is_free) {
    confined_ |= !threads.without(last_thread).empty();
    threads = can_go_on ? ThreadSet::only(last_thread) : ThreadSet();
    if (is_thorough && !path_.empty() && !look_beyond(false)) return false;
  }
  path_.push_back(
      {{here, threads, last_thread}, key, allowance, last_thread, switch_is_free, event_is_free});
  if (is_thorough) keys_on_path_.insert(key);
  return true;
}

/// For a state whose steps this search does not take, or not again.
bool ShallowSearch::look_beyond(bool closes_a_cycle) {
  const Stepper::Mark here = stepper_.mark();
  std::optional<Transition> halting;
  const auto step = [this](Branching& ahead) { return ahead.step(stepper_); };
  if (!look_ahead(stepper_, stepper_.possible_rivals(false), step, halting)) {
    finding_ = {path_through(path_), stepper_.halt()};
    if (halting) finding_.path.push_back(*halting);
    return false;
  }
  if (!closes_a_cycle) return true;
  stepper_.restore(here);
  const Escapes::Answer answer = escapes_.from_here(stepper_);
  if (answer == Escapes::Answer::escapes) return true;
  finding_ = {path_through(path_),
              {.limit = {"a loop that may be a livelock, with too many states after it to tell"}}};
  if (answer == Escapes::Answer::trapped) finding_.halt.fault = livelock();
  return false;
}

Pause ShallowSearch::run(std::uint64_t steps) {
  while (steps > 0) {
    if (path_.empty()) return Pause::finished;
    Visit& visit = path_.back();
    if (!visit.branching.next()) {
      if (effort_ == Effort::thorough) keys_on_path_.erase(keys_on_path_.find(visit.key));
      path_.pop_back();
      continue;
    }
    --steps;
    const int thread = visit.branching.thread();
    const bool goes_on = visit.branching.step(stepper_);
    const int events = cost_ == Cost::preemptions ? stepper_.unbudgeted_events() : 0;
    const int price = (thread == visit.last_thread || visit.switch_is_free ? 0 : 1) +
                      std::max(events - (visit.event_is_free ? 1 : 0), 0);
    if (price > visit.allowance) confined_ = true;
    else if (!(goes_on ? enter(thread, visit.allowance - price, visit.event_is_free && events == 0)
                       : note_halt()))
      return Pause::found;
  }
  return Pause::out_of_steps;
}

} // namespace ctlpool::engine::cached
