// A fault that `--bound 2` finds at once, in front of something that keeps the full search from it.
// It shows in no single run, so random runs miss it too.

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "cases.h"
#include "together.hpp"

static void spin_after_an_early_look() {
  std::atomic<bool> is_set = false;
  bool was_early = false;
  together([&] { was_early = !is_set; }, [&] { is_set = true; });
  while (was_early) std::this_thread::yield();
}

CASE(a_livelock_lies_before_endless_states) { // no-livelock --time-limit 100
  spin_after_an_early_look();
  std::atomic<unsigned long> number = 0; // which nearly each order of the steps leaves different
  const auto scramble = [&](unsigned long digit) {
    for (int round = 0; round < 25; ++round) number = 5 * number + digit;
  };
  together([&] { scramble(1); }, [&] { scramble(2); });
}

CASE(a_livelock_lies_before_a_limit) { // no-livelock
  spin_after_an_early_look();
  std::atomic<int> last = 0;
  std::atomic<int> changes = 0;
  twice([&, next = std::make_shared<std::atomic<int>>(0)] {
    const int own = ++*next;
    for (int round = 0; round < 3; ++round) changes += last.exchange(own) != own ? 1 : 0;
  });
  std::vector<std::jthread> too_many;
  while (changes == 6) too_many.emplace_back([] {});
}
