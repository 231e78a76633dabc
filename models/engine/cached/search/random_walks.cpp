#include "engine/cached/search/random_walks.hpp"

#include <array>

#include "engine/cached/base/hasher.hpp"

// After Burckhardt and others, "A randomized scheduler with probabilistic guarantees of finding
// bugs", 2010.
namespace ctlpool::engine::cached {
namespace {

/// Takes the first steps, which all walks have in common.
Path set_up(Stepper& stepper, std::size_t most_steps) {
  stepper.reset();
  Path path;
  while (path.size() < most_steps && stepper.alive().size() == 1) {
    const Stepper::Mark before = stepper.mark();
    Transition transition{.thread = stepper.alive().first()};
    if (stepper.runnable().empty() || !stepper.step(transition) || transition.choices.met > 0) {
      stepper.restore(before);
      break;
    }
    path.push_back(transition);
  }
  return path;
}

Path walk_on(Stepper& stepper, Path path, WalkPlan plan, std::size_t most_steps) {
  std::mt19937 random(plan.seed);
  std::array<std::int64_t, max_threads> priorities{};
  for (std::int64_t& priority : priorities) priority = static_cast<std::int64_t>(random());
  for (std::size_t steps = path.size(); steps < most_steps && !stepper.halted(); ++steps) {
    const ThreadSet threads = stepper.runnable();
    if (threads.empty()) break;
    Transition transition{.thread = threads.first()};
    for (const int slot : threads) {
      if (priorities.at(slot) > priorities.at(transition.thread)) transition.thread = slot;
    }
    const std::int64_t lowest = -static_cast<std::int64_t>(steps);
    if (random() % plan.patience == 0) priorities.at(transition.thread) = lowest;
    transition.choices.given = Choices::capacity;
    Word bits = random();
    for (std::uint8_t& answer : transition.choices.answers) {
      answer = static_cast<std::uint8_t>(bits);
      bits = Hasher::of(bits);
    }
    stepper.step_unless_idle(transition);
    if (stepper.was_idle()) priorities.at(transition.thread) = lowest;
    else path.push_back(transition);
  }
  return path;
}

} // namespace

Path walk(Stepper& stepper, WalkPlan plan, std::size_t most_steps) {
  stepper.reset();
  return walk_on(stepper, {}, plan, most_steps);
}

Pause RandomWalks::run(std::uint64_t steps) {
  constexpr std::size_t longest_walk = 2000;
  const Path start = set_up(stepper_, longest_walk / 2);
  const Stepper::Mark after_start = stepper_.mark();
  for (std::uint64_t taken = 0; taken < steps;
       taken += stepper_.alive().empty() ? finding_.path.size() : longest_walk) {
    const WalkPlan plan{.seed = static_cast<std::uint32_t>(random_()),
                        .patience = 3U << (random_() % 3)};
    stepper_.restore(after_start);
    finding_.path = walk_on(stepper_, start, plan, longest_walk);
    // Limits are left to the full search, which reaches each state by one short schedule only.
    if (!stepper_.halted() || !stepper_.halt().fault) continue;
    finding_.halt = stepper_.halt();
    return Pause::found;
  }
  return Pause::out_of_steps;
}

} // namespace ctlpool::engine::cached
