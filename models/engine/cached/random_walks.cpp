#include "engine/cached/random_walks.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::size_t longest_walk = 2000;

} // namespace

Pause RandomWalks::run(std::uint64_t steps) {
  for (std::uint64_t taken = 0; taken < steps; taken += finding_.path.size()) {
    walk();
    // Limits are left to the full search, which reaches each state by one short schedule only.
    if (!machine_.halted() || !machine_.halt().fault) continue;
    finding_.halt = machine_.halt();
    return Pause::found;
  }
  return Pause::out_of_steps;
}

void RandomWalks::walk() {
  machine_.reset();
  finding_.path.clear();
  const unsigned mean_run = 3U << (random_() % 3);
  ThreadSet awake = ThreadSet::all();
  for (int thread = 0; finding_.path.size() < longest_walk && !machine_.halted();) {
    ThreadSet threads = machine_.runnable();
    if (threads.empty()) return;
    if (threads.has(thread) && random_() % mean_run == 0) awake.remove(thread);
    // A preempted thread sleeps until no other can run, so that much happens inside its window.
    if ((threads & awake).empty()) awake = ThreadSet::all();
    threads = threads & awake;
    if (!threads.has(thread)) thread = threads.nth(static_cast<int>(random_() % threads.size()));
    Transition transition{thread, {.given = 1, .answers = {static_cast<std::uint8_t>(random_())}}};
    machine_.step(transition);
    finding_.path.push_back(transition);
  }
}

} // namespace ctlpool::engine::cached
