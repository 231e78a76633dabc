#include <fmt/format.h>
#include <rapidcheck.h>

#include <array>
#include <iostream>
#include <random>

#include "properties/generated/shrinks.hpp"
#include "properties/generated/walks.hpp"
#include "properties/sequential/property.hpp"
#include "properties/sweep/edits.hpp"
#include "properties/sweep/ending.hpp"
#include "properties/sweep/space.hpp"
#include "run/model_choice.hpp"
#include "run/record.hpp"
#include "scenario/parser.hpp"
#include "support/system.hpp"

// The property that every generated scenario passes. See docs/sweep.md.
namespace ctlpool::generated {
namespace {

using namespace sweep;
using scenario::QueueKind;
using sequential::pick;

struct Range {
  int least = 0;
  int most = 0;
};

struct Limits {
  Range tasks;
  Range workers;
  Range clients;
  Range other_steps;
};

constexpr Limits small{
    .tasks = {1, 2}, .workers = {1, 2}, .clients = {2, 2}, .other_steps = {1, 2}};
constexpr Limits medium{
    .tasks = {2, 5}, .workers = {1, 3}, .clients = {2, 3}, .other_steps = {1, 4}};
constexpr Limits large{
    .tasks = {8, 8}, .workers = {4, 4}, .clients = {2, 4}, .other_steps = {1, 8}};

constexpr int largest_size_to_exhaust = 6; // as the sweep counts it
constexpr int schedules_a_case = 100;
constexpr int schedules_a_shrink = 1000;

struct Case {
  Scenario scenario;
  std::uint32_t seed = 0; // of its schedules
  bool is_shrunk = false;
};

[[maybe_unused]] void showValue(const Case& shown, std::ostream& out) {
  out << to_toml(shown.scenario);
}

// ---- Generating

int one_within(Range range) { return range.least + pick(range.most - range.least + 1); }

bool one_in(int count) { return pick(count) == 0; }

template <class Items> auto one_of(const Items& items) {
  return items[pick(static_cast<int>(items.size()))];
}

scenario::PoolSettings any_pool(Limits limits) {
  scenario::PoolSettings pool{.max = one_within(limits.workers)};
  pool.core = pick(pool.max + 1);
  pool.queue = static_cast<QueueKind>(pick(scenario::basic_queue_names.size()));
  if (pool.queue == QueueKind::array || (pool.queue == QueueKind::linked && one_in(4)))
    pool.capacity = 1 + pick(limits.tasks.most / 2);
  pool.policy = static_cast<scenario::Policy>(pick(scenario::basic_policy_names.size()));
  pool.keep_alive = !one_in(4);
  pool.core_timeout = one_in(4);
  return pool;
}

/// Puts the step somewhere, unless the scenario might then not end. It goes mostly into a client,
/// and often last, where the steps that were added before it have prepared its ground.
bool try_to_add(Scenario& scenario, Action action, Limits limits) {
  const auto scripts = one_in(3) || action == Action::raise || action == Action::wait_interrupt ||
                               action == Action::wait
                           ? script_count(scenario)
                           : scenario.clients.size();
  Position position{static_cast<std::size_t>(pick(static_cast<int>(scripts)))};
  const std::size_t end = script_at(scenario, position.script).steps.size();
  position.index = one_in(2) ? end : pick(static_cast<int>(end) + 1);
  const std::vector<Step> steps = steps_that_fit(scenario, position, action, limits.workers.most);
  if (steps.empty()) return false;
  Scenario larger = with_step(scenario, position, one_of(steps));
  if (!must_end(larger)) return false;
  scenario = std::move(larger);
  return true;
}

/// A step without which this one would wait forever, or do nothing.
std::optional<Action> partner_of(Action action) {
  switch (action) {
  case Action::wait: return Action::open;
  case Action::await: return Action::shutdown;
  case Action::purge: return Action::cancel;
  case Action::wait_interrupt: return one_in(2) ? Action::shutdown_now : Action::cancel_interrupt;
  default: return std::nullopt;
  }
}

void add(Scenario& scenario, Action action, Limits limits) {
  constexpr int tries = 6;
  const std::optional<Action> partner = partner_of(action);
  if (partner && count_of(scenario, *partner) == 0) add(scenario, *partner, limits);
  for (int left = tries; left > 0 && !try_to_add(scenario, action, limits);) --left;
}

/// Each scenario draws on a few kinds of step, so that steps of one kind meet and those that hide
/// a race, such as an early shutdown, are often absent.
Scenario any_scenario(Limits limits) {
  Scenario scenario{.name = "generated", .pool = any_pool(limits)};
  scenario.faults = {.thread_start = one_in(5) ? 1 + pick(3) : 0, .spurious_wakeup = one_in(8)};
  scenario.clients.resize(one_within(limits.clients));

  std::vector<Action> kinds(1 + pick(limits.other_steps.most / 2 + 1));
  for (Action& kind : kinds) {
    do kind = static_cast<Action>(pick(scenario::basic_action_names.size()));
    while (hands_over(kind) || kind == Action::open);
  }
  const bool has_futures =
      one_in(4) || std::ranges::any_of(kinds, [](Action kind) {
        return needs_a_future(kind) || kind == Action::purge || kind == Action::wait_interrupt;
      });
  for (int left = one_within(limits.tasks); left > 0; --left)
    add(scenario, has_futures && !one_in(4) ? Action::submit : Action::execute, limits);
  if (one_in(2)) add(scenario, one_in(4) ? Action::shutdown_now : Action::shutdown, limits);
  for (int left = one_within(limits.other_steps); left > 0; --left)
    add(scenario, one_of(kinds), limits);
  return tidied(scenario);
}

rc::Gen<Case> any_case() {
  const auto fresh = rc::gen::exec([] {
    const Limits limits = one_in(4) ? small : one_in(4) ? large : medium;
    return Case{any_scenario(limits), static_cast<std::uint32_t>(pick(1 << 30))};
  });
  return rc::gen::shrink(rc::gen::noShrink(fresh), [](const Case& failing) {
    std::vector<Case> cases;
    for (Scenario& simpler : shrinks_of(failing.scenario))
      cases.push_back({std::move(simpler), failing.seed, /*is_shrunk=*/true});
    return rc::seq::fromContainer(std::move(cases));
  });
}

std::vector<Schedule> schedules_for(const Case& tested) {
  constexpr auto patiences = std::to_array<std::uint32_t>({2, 4, 8, 16, 32});
  std::mt19937 random(tested.seed);
  std::vector<Schedule> schedules(tested.is_shrunk ? schedules_a_shrink : schedules_a_case);
  for (Schedule& schedule : schedules)
    schedule = {static_cast<std::uint32_t>(random()), patiences.at(random() % patiences.size())};
  return schedules;
}

// ---- Checking

bool is_small(const Scenario& scenario) {
  return std::ssize(scenario.tasks) <= small.tasks.most &&
         size_of(scenario) <= largest_size_to_exhaust;
}

std::string coverage_of(const Scenario& scenario) {
  if (is_small(scenario)) return "every schedule";
  const bool is_largest =
      std::ssize(scenario.tasks) == large.tasks.most && scenario.pool.max == large.workers.most;
  return is_largest ? "generated schedules, 8 tasks and 4 workers" : "generated schedules";
}

/// A search explains what it finds, which takes time, so the generated schedules come first.
std::optional<std::string> fault_in(const Case& tested, const run::Model& model) {
  std::optional<std::string> fault = walk(tested.scenario, model, schedules_for(tested));
  if (fault || !is_small(tested.scenario)) return fault;
  const run::Result result =
      run::check_scenario(tested.scenario, model, run::EngineKind::cached, {});
  if (result.violation) return result.violation->message;
  if (result.verdict == run::Verdict::verified) return std::nullopt;
  throw std::runtime_error("the search was stopped by " + result.limit);
}

int run(const std::string& variant, const std::filesystem::path& file) {
  const run::Model model = run::ModelChoice{.variant_name = variant}.load();
  std::optional<Scenario> smallest;
  const bool holds = rc::check("generated scenarios pass on " + variant, [&] {
    const Case tested = *any_case();
    RC_TAG(coverage_of(tested.scenario));
    if (const std::optional<std::string> fault = fault_in(tested, model)) {
      smallest = tested.scenario; // each failure is a shrink of the last
      RC_FAIL(*fault);
    }
  });
  if (!smallest) return holds ? run::exit_passed : run::exit_incomplete;
  support::write_atomically(file, to_toml(*smallest));
  fmt::print("See the trace with: ctlpool check --variant {} {}\n", variant, file.string());
  return run::exit_failed;
}

} // namespace
} // namespace ctlpool::generated

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: generated-properties VARIANT FAILURE.toml");
  return ctlpool::generated::run(argv[1], argv[2]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return ctlpool::run::exit_bad_input;
}
