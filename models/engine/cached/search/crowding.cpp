#include "engine/cached/search/crowding.hpp"

#include <map>
#include <unordered_set>

#include <fmt/format.h>

#include "engine/cached/search/random_walks.hpp"
#include "support/stopwatch.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::uint32_t most_sampled_walks = 200;
constexpr std::size_t longest_sampled_walk = 1000;
constexpr double seconds_for_sampling = 0.2;

/// The values that one part of the state has had, and where it had the latest new one.
struct Variety {
  std::unordered_set<Word> values;
  std::size_t walk = 0;
  std::size_t steps = 0;
  Stepper::Part part{};

  /// A thread often holds a copy of a variable, which then deserves the blame.
  [[nodiscard]] std::size_t weight() const { return values.size() * (part.word != 0 ? 2 : 1); }
};

} // namespace

std::optional<Remark> find_crowding(Stepper& stepper) {
  const support::Stopwatch stopwatch;
  const std::uint64_t version = stepper.assumptions_version();
  std::vector<Path> walks;
  std::map<Word, Variety> varieties;
  while (walks.size() < most_sampled_walks && stopwatch.seconds() < seconds_for_sampling) {
    const auto seed = static_cast<std::uint32_t>(walks.size());
    walks.push_back(
        walk(stepper, {.seed = seed, .patience = 2U << (seed % 8)}, longest_sampled_walk));
    stepper.reset();
    std::size_t steps = 0;
    for (Transition transition : walks.back()) {
      if (stepper.assumptions_version() != version || !stepper.step(transition)) break;
      ++steps;
      stepper.for_each_changed_part(transition.thread, [&](const Stepper::Part& part) {
        Variety& variety = varieties[part.kind];
        if (!variety.values.insert(part.value).second) return;
        variety.walk = walks.size() - 1;
        variety.steps = steps;
        variety.part = part;
      });
    }
    if (stepper.assumptions_version() != version) return find_crowding(stepper);
  }
  const auto widest = std::ranges::max_element(
      varieties, {}, [](const auto& entry) { return entry.second.weight(); });
  if (widest == varieties.end()) return std::nullopt;
  const Variety& variety = widest->second;
  stepper.reset({.traced = true, .watched = variety.part.word});
  for (Transition transition : std::span(walks[variety.walk]).first(variety.steps))
    stepper.step(transition);
  return Remark{
      fmt::format("the states differ most in a {}{{}}, which took {} values in a few runs",
                  variety.part.word != 0 ? "variable" : "thread's loop or locals",
                  variety.values.size()),
      stepper.place_of(variety.part)};
}

} // namespace ctlpool::engine::cached
