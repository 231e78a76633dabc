#include "properties/sequential/model.hpp"

#include <algorithm>
#include <utility>

namespace ctlpool::sequential {

using conformance::Departures;

Model::Model(Setup setup, Departures as_jdk)
    : setup_(std::move(setup)), as_jdk_(as_jdk), states_{PoolState(setup_.pool)},
      rest_(observe(states_.front())) {}

bool Model::apply(const Command& command) {
  std::vector<PoolState> states;
  std::optional<conformance::Rest> rest;
  Departures met;
  for (const PoolState& state : states_) {
    for (std::size_t worker = 0, choices = 1; worker < choices; ++worker) {
      std::optional<Transition> next = advance(setup_, state, command, as_jdk_, worker);
      if (!next || (rest && *rest != next->rest)) return false;
      if (next->chose_worker) choices = state.idle.size();
      if (std::ranges::count(states, next->state) == 0) states.push_back(std::move(next->state));
      rest = std::move(next->rest);
      met |= next->met;
    }
  }
  alternatives_.clear();
  for (std::size_t departure = 0; departure < met.size(); ++departure) {
    if (!met.test(departure)) continue;
    auto other = advance(setup_, likely_state(), command, Departures(as_jdk_).flip(departure), 0);
    if (other && other->rest != *rest) alternatives_.push_back({departure, std::move(other->rest)});
  }
  states_ = std::move(states);
  rest_ = std::move(*rest);
  return true;
}

Departures Model::decisive() const {
  Departures found;
  for (const Alternative& alternative : alternatives_) found.set(alternative.departure);
  return found;
}

Departures Model::explaining(const conformance::Rest& other) const {
  Departures found;
  for (const Alternative& alternative : alternatives_)
    found.set(alternative.departure, alternative.rest == other);
  return found;
}

namespace {

constexpr int largest_size = 4;
constexpr int longest_time = 4;

bool one_in(int chances, const Pick& pick) { return pick(chances) == chances - 1; }

struct Weight {
  Verb verb;
  int weight;
};

// A shutdown is rare, so that most commands meet a running pool.
constexpr auto weights = std::to_array<Weight>({
    {Verb::execute, 18},
    {Verb::submit, 16},
    {Verb::open, 26},
    {Verb::advance, 10},
    {Verb::get, 3},
    {Verb::cancel, 3},
    {Verb::cancel_interrupt, 3},
    {Verb::remove, 3},
    {Verb::set_core, 5},
    {Verb::set_max, 4},
    {Verb::set_keep_alive, 3},
    {Verb::core_timeout, 3},
    {Verb::set_policy, 1},
    {Verb::purge, 2},
    {Verb::prestart, 1},
    {Verb::prestart_all, 1},
    {Verb::shutdown, 2},
    {Verb::shutdown_now, 1},
    {Verb::await, 1},
});

Verb pick_verb(const Pick& pick) {
  int total = 0;
  for (const Weight& entry : weights) total += entry.weight;
  int left = pick(total);
  return std::ranges::find_if(weights,
                              [&](const Weight& entry) { return (left -= entry.weight) < 0; })
      ->verb;
}

int pick_argument(Verb verb, const PoolState& state, const Pick& pick) {
  const auto size = [](const auto& items) { return static_cast<int>(items.size()); };
  const auto busy_task = [&] { return state.busy[pick(size(state.busy))].task; };
  const int unused = static_cast<int>(
      std::ranges::find(state.tasks, Handle::unused, &TaskState::handle) - state.tasks.begin());
  switch (verb) {
  case Verb::execute:
  case Verb::submit: return std::min(unused, task_count - 1);
  case Verb::open: return state.busy.empty() ? 0 : busy_task();
  case Verb::get:
  case Verb::cancel:
  case Verb::cancel_interrupt:
  case Verb::remove:
    if (!state.queue.empty() && pick(2) == 0) return state.queue[pick(size(state.queue))];
    return !state.busy.empty() && pick(2) == 0 ? busy_task() : pick(std::max(unused, 1));
  case Verb::set_core:
  case Verb::set_max: return one_in(20, pick) ? -1 : pick(largest_size + 1);
  case Verb::set_keep_alive: return one_in(20, pick) ? -1 : pick(longest_time + 1);
  case Verb::advance: return 1 + pick(longest_time - 1);
  case Verb::core_timeout: return pick(2);
  case Verb::set_policy: return pick(size(scenario::basic_policy_names));
  default: return 0;
  }
}

std::vector<int> pick_factory_calls(const Pick& pick) {
  std::vector<int> calls;
  for (int call = 1; call <= 8; ++call) {
    if (one_in(2, pick)) calls.push_back(call);
  }
  return calls;
}

} // namespace

Setup pick_setup(const Pick& pick) {
  Setup setup;
  conformance::NewPool& pool = setup.pool;
  pool.core = pick(largest_size);
  pool.max = std::max(1, pool.core + pick(3));
  pool.queue = static_cast<scenario::QueueKind>(pick(scenario::basic_queue_names.size()));
  if (pool.queue == scenario::QueueKind::array) pool.capacity = 1 + pick(3);
  if (pool.queue == scenario::QueueKind::linked) pool.capacity = pick(3);
  pool.policy = static_cast<scenario::Policy>(pick(scenario::basic_policy_names.size()));
  pool.keep_alive = pick(longest_time + 1);
  pool.core_timeout = pool.keep_alive > 0 && one_in(4, pick);
  const bool hooks_throw = one_in(4, pick);
  for (Traits& traits : setup.tasks) {
    traits = {.throws = one_in(5, pick),
              .interrupts_itself = one_in(8, pick),
              .before_execute_throws = hooks_throw && one_in(6, pick),
              .after_execute_throws = hooks_throw && one_in(6, pick)};
  }
  setup.terminated_throws = hooks_throw && one_in(2, pick);
  if (one_in(8, pick)) setup.factory_yields_nothing = pick_factory_calls(pick);
  else if (one_in(16, pick)) setup.factory_throws = pick_factory_calls(pick);
  return setup;
}

Command pick_command(const PoolState& state, const Pick& pick) {
  const Verb verb = pick_verb(pick);
  return {verb, pick_argument(verb, state, pick)};
}

} // namespace ctlpool::sequential
