#include "engine/cached/search/shorten.hpp"

#include <algorithm>

#include "engine/cached/search/shallow_search.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::uint64_t steps_for_tidying = 100'000;
constexpr std::uint64_t steps_for_the_fewest = 250'000;
constexpr std::uint64_t steps_between_stops = 512;

bool same_fault(const Halt& left, const Halt& right) {
  return left.fault && right.fault && left.fault->kind == right.fault->kind &&
         left.fault->code == right.fault->code;
}

/// Where each thread's turn starts, and then the path's end.
std::vector<std::ptrdiff_t> turns_of(const Path& path) {
  std::vector<std::ptrdiff_t> starts;
  for (std::size_t index = 0; index <= path.size(); ++index) {
    if (index == 0 || index == path.size() || path[index].thread != path[index - 1].thread)
      starts.push_back(static_cast<std::ptrdiff_t>(index));
  }
  return starts;
}

/// Joins two turns of one thread wherever the fault survives that.
class Tidier {
public:
  Tidier(Stepper& stepper, Finding& finding) : stepper_(stepper), finding_(finding) {}

  void run() {
    for (std::size_t turn = 0;
         turn + 1 < turns_of(finding_.path).size() && steps_ < steps_for_tidying;)
      turn = joins_next_turn(turn) ? 0 : turn + 1;
  }

private:
  bool joins_next_turn(std::size_t turn) {
    const Path& path = finding_.path;
    const std::vector<std::ptrdiff_t> starts = turns_of(path);
    for (std::size_t later = turn + 1; later + 1 < starts.size(); ++later) {
      if (path[starts[later]].thread != path[starts[turn]].thread) continue;
      const auto rotated = [&](std::size_t first, std::size_t middle, std::size_t last) {
        Path wish = path;
        std::rotate(wish.begin() + starts[first], wish.begin() + starts[middle],
                    wish.begin() + starts[last]);
        return wish;
      };
      return is_better(rotated(turn + 1, later, later + 1)) ||
             is_better(rotated(turn, turn + 1, later));
    }
    return false;
  }

  /// Follows the wish as far as the threads can, then runs on without preempting.
  bool is_better(const Path& wish) {
    stepper_.reset();
    Path path;
    for (std::size_t index = 0; index < 2 * wish.size() && !stepper_.halted(); ++index, ++steps_) {
      const ThreadSet threads = stepper_.runnable();
      if (threads.empty()) break;
      Transition next =
          index < wish.size() ? wish[index] : Transition{threads.first_from(path.back().thread)};
      if (!threads.has(next.thread)) continue;
      stepper_.step(next);
      path.push_back(next);
    }
    if (!stepper_.halted() || !same_fault(stepper_.halt(), finding_.halt) ||
        turns_of(path).size() >= turns_of(finding_.path).size())
      return false;
    finding_ = {path, stepper_.halt()};
    return true;
  }

  Stepper& stepper_;
  Finding& finding_;
  std::uint64_t steps_ = 0;
};

} // namespace

void shorten(Stepper& stepper, Finding& finding, std::size_t most_bytes,
             const std::function<bool()>& must_stop) {
  Tidier(stepper, finding).run();
  const Halt wanted = finding.halt;
  ShallowSearch search(stepper, most_bytes, Cost::switches, ShallowSearch::Effort::quick,
                       [&](const Halt& halt) { return same_fault(halt, wanted); });
  std::uint64_t steps = 0;
  for (std::size_t bound = 0; bound + 2 < turns_of(finding.path).size(); ++bound) {
    search.restart(static_cast<int>(bound));
    Pause pause = Pause::out_of_steps;
    for (; pause == Pause::out_of_steps; steps += steps_between_stops) {
      if (steps > steps_for_the_fewest || must_stop()) return;
      pause = search.run(steps_between_stops);
    }
    if (pause == Pause::found) finding = search.finding();
  }
}

} // namespace ctlpool::engine::cached
