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

/// Beside the getters, the steps beyond the basic ones whose end must_end() can foresee.
constexpr auto further_actions =
    std::to_array({Action::resize,      Action::rest,           Action::try_execute,
                   Action::submit_task, Action::invoke_all,     Action::invoke_any,
                   Action::get,         Action::await,          Action::take,
                   Action::is_done,     Action::is_cancelled,   Action::shutdown_now_and_run,
                   Action::close,       Action::set_keep_alive, Action::set_policy,
                   Action::set_factory, Action::is_interrupted, Action::interrupted,
                   Action::sleep,       Action::wait_stop,      Action::stop_requested});

enum class Steps : std::uint8_t { basic, all };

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
bool try_to_add(Scenario& scenario, Action action, Limits limits, int within) {
  const auto scripts = one_in(3) || action == Action::raise || action == Action::wait_interrupt ||
                               action == Action::wait || needs_a_token(action)
                           ? script_count(scenario)
                           : scenario.clients.size();
  Position position{static_cast<std::size_t>(pick(static_cast<int>(scripts)))};
  const std::size_t end = script_at(scenario, position.script).steps.size();
  position.index = one_in(2) ? end : pick(static_cast<int>(end) + 1);
  const std::vector<Step> steps = steps_that_fit(scenario, position, action, limits.workers.most);
  if (steps.empty()) return false;
  Step step = one_of(steps);
  step.within = within;
  Scenario larger = with_step(scenario, position, step);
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
  case Action::wait_stop:
  case Action::wait_interrupt: return one_in(2) ? Action::shutdown_now : Action::cancel_interrupt;
  default: return std::nullopt;
  }
}

void add(Scenario& scenario, Action action, Limits limits, int within = Step::no_time_out) {
  constexpr int tries = 6;
  const std::optional<Action> partner = partner_of(action);
  if (partner && count_of(scenario, *partner) == 0) add(scenario, *partner, limits);
  for (int left = tries; left > 0 && !try_to_add(scenario, action, limits, within);) --left;
}

Action any_getter() {
  constexpr auto first = static_cast<int>(Action::is_shutdown);
  for (;;) {
    const auto getter =
        static_cast<Action>(first + pick(static_cast<int>(scenario::action_names.size()) - first));
    if (!reads_a_timer_policy(getter)) return getter;
  }
}

void add_further_step(Scenario& scenario, Limits limits) {
  const Action action = one_in(4) ? any_getter() : one_of(further_actions);
  if (needs_a_future(action) && count_of(scenario, Action::submit) == 0)
    add(scenario, Action::submit, limits);
  add(scenario, action, limits,
      form_of(action).may_be_timed && !one_in(3) ? pick(2) : Step::no_time_out);
}

/// Each scenario draws on a few kinds of step, so that steps of one kind meet and those that hide
/// a race, such as an early shutdown, are often absent.
Scenario any_scenario(Limits limits, Steps steps) {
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
  for (int left = steps == Steps::all ? 1 + pick(3) : 0; left > 0; --left)
    add_further_step(scenario, limits);
  return tidied(scenario);
}

rc::Gen<Case> any_case(Steps steps) {
  const auto fresh = rc::gen::exec([steps] {
    const Limits limits = one_in(4) ? small : one_in(4) ? large : medium;
    return Case{any_scenario(limits, steps), static_cast<std::uint32_t>(pick(1 << 30))};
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

/// A model is built when the first scenario needs it.
class Models {
public:
  explicit Models(const std::string& variant) : choice_{.variant_name = variant} {}

  const run::Model& of(const Scenario& scenario) {
    std::optional<run::Model>& model = is_extended(scenario) ? extended_ : plain_;
    if (!model) model.emplace(choice_.load_for({&scenario, 1}).at(0));
    return *model;
  }

private:
  run::ModelChoice choice_;
  std::optional<run::Model> plain_;
  std::optional<run::Model> extended_;
};

int run(const std::string& variant, const std::filesystem::path& file) {
  Models models(variant);
  models.of({}); // a variant that does not build is bad input, and no failing case
  std::optional<Scenario> smallest;
  const auto all_pass = [&](Steps steps, const std::string& which) {
    return rc::check("generated scenarios with " + which + " pass on " + variant, [&] {
      const Case tested = *any_case(steps);
      RC_TAG(coverage_of(tested.scenario));
      const std::string text = to_toml(tested.scenario);
      RC_ASSERT(to_toml(scenario::parse(text, "generated")) == text);
      if (const std::optional<std::string> fault = fault_in(tested, models.of(tested.scenario))) {
        smallest = tested.scenario; // each failure is a shrink of the last
        RC_FAIL(*fault);
      }
    });
  };
  const bool holds = all_pass(Steps::basic, "basic steps") && all_pass(Steps::all, "further steps");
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
