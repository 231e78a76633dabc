#include "properties/generated/shrinks.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "properties/sweep/edits.hpp"
#include "properties/sweep/ending.hpp"

namespace ctlpool::generated {
namespace {

using namespace sweep;
using scenario::Policy;
using scenario::QueueKind;

std::optional<Step> plainer(const Scenario& scenario, Step step) {
  const auto uses_the_future = [&](Position position) {
    const Step other = step_at(scenario, position);
    return needs_a_future(other.action) && other.argument == step.argument;
  };
  if (is_timed(step)) return Step{step.action, step.argument, step.numbers};
  if (tasks_handed_over_by(step) > 1) return Step{step.action, step.argument, {1}};
  switch (step.action) {
  case Action::try_execute:
  case Action::submit_task: return Step{Action::execute, step.argument};
  case Action::take: return Step{Action::get, step.argument};
  case Action::shutdown_now_and_run: return Step{Action::shutdown_now};
  case Action::close: return Step{Action::shutdown};
  case Action::submit:
    if (std::ranges::any_of(positions_in(scenario), uses_the_future)) return std::nullopt;
    return Step{Action::execute, step.argument};
  case Action::cancel_interrupt: return Step{Action::cancel, step.argument};
  case Action::shutdown_now: return Step{Action::shutdown};
  case Action::prestart_all: return Step{Action::prestart};
  case Action::set_core:
  case Action::set_max:
    return step.argument > 1 ? std::optional(Step{step.action, step.argument - 1}) : std::nullopt;
  default: return std::nullopt;
  }
}

class Shrinks {
public:
  explicit Shrinks(const Scenario& scenario) : scenario_(scenario) {
    drop_steps();
    simplify_pool();
    simplify_scripts();
  }

  std::vector<Scenario> all;

private:
  const Scenario& scenario_;

  void add(const Scenario& simpler) {
    Scenario tidy = tidied(simpler);
    if (!tidy.clients.empty() && must_end(tidy)) all.push_back(std::move(tidy));
  }

  template <class Change> void add_if(bool applies, Change change) {
    if (!applies) return;
    Scenario simpler = scenario_;
    change(simpler);
    add(simpler);
  }

  void drop_steps() {
    for (std::size_t script = 0; script < script_count(scenario_); ++script) {
      add_if(script_at(scenario_, script).steps.size() > 1,
             [&](Scenario& simpler) { script_at(simpler, script).steps.clear(); });
    }
    for (const Position position : positions_in(scenario_)) add(without_step(scenario_, position));
  }

  void simplify_pool() {
    const scenario::PoolSettings& pool = scenario_.pool;
    add_if(scenario_.faults.thread_start > 0, [](Scenario& s) { --s.faults.thread_start; });
    add_if(scenario_.faults.spurious_wakeup > 0, [](Scenario& s) { --s.faults.spurious_wakeup; });
    add_if(pool.max > 1, [](Scenario& s) { s.pool.core = std::min(s.pool.core, --s.pool.max); });
    add_if(pool.core > 0, [](Scenario& s) { --s.pool.core; });
    add_if(pool.queue != QueueKind::linked || pool.capacity, [](Scenario& s) {
      s.pool.queue = QueueKind::linked;
      s.pool.capacity.reset();
    });
    add_if(pool.capacity > 1, [](Scenario& s) { s.pool.capacity = s.pool.capacity.value() - 1; });
    add_if(pool.policy != Policy::abort, [](Scenario& s) { s.pool.policy = Policy::abort; });
    add_if(pool.core_timeout, [](Scenario& s) { s.pool.core_timeout = false; });
    add_if(pool.keep_alive, [](Scenario& s) { s.pool.keep_alive = false; });
  }

  void simplify_scripts() {
    for (const Position at : positions_in(scenario_)) {
      const Step step = step_at(scenario_, at);
      const std::optional<Step> plain = plainer(scenario_, step);
      add_if(plain.has_value(),
             [&](Scenario& s) { script_at(s, at.script).steps[at.index] = plain.value(); });
      // A task that only carries steps may give way to a client that takes them.
      const bool carries = hands_over(step.action) && !scenario_.tasks[step.argument].steps.empty();
      add_if(carries && scenario_.clients.size() < scenario::max_clients, [&](Scenario& s) {
        s.clients.push_back({{}, std::exchange(s.tasks[step.argument].steps, {})});
        std::erase(s.clients.back().steps, Step{Action::raise});
        s = without_step(s, {at.script + (at.script + 1 < s.clients.size() ? 0 : 1), at.index});
      });
    }
    for (std::size_t first = 0; first < scenario_.clients.size(); ++first) {
      for (std::size_t second = 0; second < scenario_.clients.size(); ++second) {
        add_if(first != second, [&](Scenario& s) {
          for (const Step step : std::exchange(s.clients[second].steps, {}))
            s.clients[first].steps.push_back(step);
        });
      }
    }
  }
};

} // namespace

std::vector<scenario::Scenario> shrinks_of(const scenario::Scenario& scenario) {
  return Shrinks(scenario).all;
}

} // namespace ctlpool::generated
