#include "engine/cached/stride.hpp"

#include <algorithm>
#include <cstring>

#include "engine/cached/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr int most_early_loads = 16; // a thread may spin on a settled load for ever

} // namespace

bool Stride::take(Transition& transition, Path* log) {
  footprint_ = {};
  recorded_.reset();
  movers_ = {};
  machine_.step(transition);
  absorb(transition, log);
  int taken = 0;
  for (const int slot : machine_.alive()) {
    while (!machine_.halted() && taken < most_early_loads && waits_at_a_settled_load(slot) &&
           take_early(slot, log))
      ++taken;
  }
  return !machine_.halted();
}

bool Stride::take_early(int slot, Path* log) {
  const Machine::Mark before = machine_.mark();
  Transition early{.thread = slot, .is_early = true};
  if (machine_.step(early) && early.choices.met > 0) { // the search must try the other answers
    machine_.restore(before);
    return false;
  }
  absorb(early, log);
  return true;
}

void Stride::absorb(const Transition& step, Path* log) {
  if (log != nullptr) log->push_back(step);
  movers_.add(step.thread);
  footprint_.reads |= machine_.footprint().reads;
  footprint_.writes |= machine_.footprint().writes;
  footprint_.frees |= machine_.footprint().frees;
  if (const std::optional<Outcome>& recorded = machine_.recorded()) {
    if (!recorded_) recorded_.emplace();
    std::ranges::transform(*recorded_, *recorded, recorded_->begin(), std::bit_or<>());
  }
}

bool Stride::waits_at_a_settled_load(int slot) {
  const std::optional<Word> value = machine_.value_awaiting_load(slot);
  if (!value) return false;
  machine_.settle();
  const Word key = Hasher::of(machine_.node_of(slot).summary.hash, machine_.observer_note(slot),
                              *value, machine_.facts().version());
  Memo& memo = memos_[key % memos_.size()];
  if (memo.key != key) memo = {key, gives_one_result(slot, *value)};
  return memo.is_settled;
}

bool Stride::gives_one_result(int slot, Word value) {
  const std::optional<Word> result = machine_.result_of_load(slot, value);
  const auto all_agree = [&](const std::optional<ValueGraph::Values>& future) {
    return result && future && std::ranges::all_of(future->all().subspan(1), [&](Word other) {
             return machine_.result_of_load(slot, other) == result;
           });
  };
  ValueGraph& graph = machine_.facts().values();
  const Address place = machine_.thread(slot).pending.object;
  // Most loads fail the first test, and so never make a new value cost a fresh start.
  return all_agree(graph.future_of(place, value)) &&
         all_agree(graph.rely_on_future_of(place, value));
}

Path Stride::spell_out(const Path& strides) {
  Path steps;
  machine_.reset();
  for (Transition stride : strides) {
    if (!take(stride, &steps)) break;
  }
  return steps;
}

} // namespace ctlpool::engine::cached
