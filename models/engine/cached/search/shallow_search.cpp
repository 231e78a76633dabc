#include "engine/cached/search/shallow_search.hpp"

#include <algorithm>
#include <utility>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {

ShallowSearch::ShallowSearch(Stepper& stepper, std::size_t most_bytes, Cost cost, Filter wanted)
    : stepper_(stepper), best_allowance_(most_bytes, support::Sharing::this_process), cost_(cost),
      wanted_(std::move(wanted)) {}

void ShallowSearch::restart(int bound) {
  best_allowance_.clear();
  path_.clear();
  confined_ = false;
  stepper_.reset();
  enter(0, bound);
}

void ShallowSearch::enter(int last_thread, int allowance) {
  ThreadSet threads = stepper_.runnable();
  if (threads.empty()) return;
  const bool can_go_on = threads.has(last_thread);
  const Word state = stepper_.fingerprint();
  const Word key =
      std::max<Word>(Hasher::of(state, can_go_on ? stepper_.number_of_thread(last_thread) : 0), 1);
  const auto best = best_allowance_.find(key);
  if (best && *best >= static_cast<std::uint32_t>(allowance)) return;
  best_allowance_.put(key, static_cast<std::uint32_t>(allowance));

  const bool switch_is_free = cost_ == Cost::preemptions && !can_go_on;
  if (allowance == 0 && !switch_is_free) {
    confined_ |= !threads.without(last_thread).empty();
    threads = can_go_on ? ThreadSet::only(last_thread) : ThreadSet();
  }
  path_.push_back(
      {{stepper_.mark(), threads, last_thread}, allowance, last_thread, switch_is_free});
}

Pause ShallowSearch::run(std::uint64_t steps) {
  while (steps > 0) {
    if (path_.empty()) return Pause::finished;
    Visit& visit = path_.back();
    if (!visit.branching.next()) {
      path_.pop_back();
      continue;
    }
    --steps;
    const int thread = visit.branching.thread();
    const int price = thread == visit.last_thread || visit.switch_is_free ? 0 : 1;
    if (visit.branching.step(stepper_)) enter(thread, visit.allowance - price);
    if (stepper_.halted() && wanted_(stepper_.halt())) {
      finding_ = {path_through(path_), stepper_.halt()};
      return Pause::found;
    }
  }
  return Pause::out_of_steps;
}

} // namespace ctlpool::engine::cached
