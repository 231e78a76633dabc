#include "engine/cached/search/random_walks.hpp"

#include <array>

#include "engine/cached/base/hasher.hpp"

// After Burckhardt and others, "A randomized scheduler with probabilistic guarantees of finding
// bugs", 2010.
namespace ctlpool::engine::cached {

Path walk(Stepper& stepper, WalkPlan plan, std::size_t most_steps) {
  std::mt19937 random(plan.seed);
  std::array<std::int64_t, max_threads> priorities{};
  for (std::int64_t& priority : priorities) priority = static_cast<std::int64_t>(random());
  stepper.reset();
  Path path;
  while (path.size() < most_steps && !stepper.halted()) {
    const ThreadSet threads = stepper.runnable();
    if (threads.empty()) break;
    Transition transition{.thread = threads.first()};
    for (const int slot : threads) {
      if (priorities.at(slot) > priorities.at(transition.thread)) transition.thread = slot;
    }
    if (random() % plan.patience == 0) priorities.at(transition.thread) = -std::ssize(path);
    transition.choices.given = Choices::capacity;
    Word bits = random();
    for (std::uint8_t& answer : transition.choices.answers) {
      answer = static_cast<std::uint8_t>(bits);
      bits = Hasher::of(bits);
    }
    stepper.step(transition);
    path.push_back(transition);
  }
  return path;
}

Pause RandomWalks::run(std::uint64_t steps) {
  constexpr std::size_t longest_walk = 2000;
  for (std::uint64_t taken = 0; taken < steps; taken += finding_.path.size()) {
    const WalkPlan plan{.seed = static_cast<std::uint32_t>(random_()),
                        .patience = 3U << (random_() % 3)};
    finding_.path = walk(stepper_, plan, longest_walk);
    // Limits are left to the full search, which reaches each state by one short schedule only.
    if (!stepper_.halted() || !stepper_.halt().fault) continue;
    finding_.halt = stepper_.halt();
    return Pause::found;
  }
  return Pause::out_of_steps;
}

} // namespace ctlpool::engine::cached
