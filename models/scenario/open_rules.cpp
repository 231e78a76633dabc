#include "scenario/open_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <set>

namespace ctlpool::scenario {
namespace {

constexpr std::string_view bound_the_tasks = "write tasks = N in [bounds]";

class OpenRules {
public:
  OpenRules(const std::deque<Lines>& scripts, const Scenario& scenario)
      : scripts_(scripts), scenario_(scenario) {}

  void check() const {
    const std::size_t clients = scenario_.clients.size();
    for (std::size_t index = 0; index < scripts_.size(); ++index) {
      const bool is_a_client = index < clients;
      const bool repeats =
          (is_a_client ? scenario_.clients[index] : scenario_.tasks[index - clients]).is_open;
      if (is_a_client && repeats) check_menu(scripts_[index]);
      for (const Line& line : scripts_[index]) {
        check_anywhere(line);
        if (!is_a_client || !repeats) refuse_use_of_a_kind(line);
        if (repeats && !scenario_.bounds.tasks) check_states_come_back(line);
        if (!is_a_client && repeats) refuse_cycle(line, static_cast<int>(index - clients));
      }
    }
  }

private:
  const std::deque<Lines>& scripts_;
  const Scenario& scenario_;

  [[noreturn]] void refuse(const Line& line, std::string_view cause) const {
    throw support::InputError(line.place,
                              fmt::format("'{}': {}", spell(line.step, scenario_), cause));
  }

  [[nodiscard]] bool uses_a_kind(const Step& step) const {
    return uses_a_handle(step.action) && scenario_.tasks.at(step.argument).is_open;
  }

  static bool takes_time(const Step& step) {
    return (step.action == Action::sleep ? step.numbers[0] : step.within) > 0;
  }

  void check_anywhere(const Line& line) const {
    const Action action = line.step.action;
    if (action == Action::destroy)
      refuse(line, "an open client has no last call, after which the pool could be destroyed");
    if (action == Action::probe) refuse(line, "a probe cannot go with an open client");
    const bool counts = action >= Action::pool_size && action <= Action::completed_task_count;
    if (counts && !scenario_.bounds.tasks && std::ranges::any_of(scenario_.tasks, &Script::is_open))
      refuse(line, fmt::format("that reads the pool's count of tasks, which would grow without "
                               "end, and so would the search; {}",
                               bound_the_tasks));
  }

  void check_menu(const Lines& menu) const {
    std::set<int> kept;
    for (const Line& line : menu) {
      check_call(line);
      if (!uses_a_kind(line.step)) continue;
      const auto gives_it = [&](const Line& other) {
        return hands_over(other.step.action) && other.step.argument == line.step.argument;
      };
      if (std::ranges::none_of(menu, gives_it)) refuse_use_of_a_kind(line);
      kept.insert(line.step.argument);
      check_count(kept.size(), max_kinds_kept, "kinds of task that one client goes back to",
                  line.place);
    }
  }

  void check_call(const Line& line) const {
    const Step& step = line.step;
    if (step.action == Action::raise) refuse(line, "an open client may stop at any time anyway");
    if (step.action == Action::rest)
      refuse(line,
             "an open client cannot wait for rest; each rest after it has stopped is checked");
    if (step.action == Action::wait_interrupt)
      refuse(line, "an open client would wait once more than it is interrupted");
    if (step.action == Action::take_completed && !is_timed(step))
      refuse(line, "an open client would wait once more than it has submitted; add 'within 0'");
    if (takes_time(step))
      refuse(line, "the clock would run without end, and so would the search; an open client can "
                   "wait for 0 ticks, or with no time-out");
  }

  void refuse_use_of_a_kind(const Line& line) const {
    if (uses_a_kind(line.step))
      refuse(line, fmt::format("'{}' stands for many tasks, and only an open client that hands "
                               "them over can go back to its latest",
                               line.name));
  }

  /// For a step that may be taken any number of times.
  void check_states_come_back(const Line& line) const {
    std::string cause;
    if (takes_time(line.step)) cause = "the clock would run without end";
    else if (line.step.action == Action::submit_to_service)
      cause = "the service would collect futures without end";
    else if (tasks_handed_over_by(line.step) > 0) cause = what_grows_with_tasks();
    if (cause.empty()) return;
    const bool lacks_capacity = tasks_handed_over_by(line.step) > 0 &&
                                scenario_.pool.queue == QueueKind::linked &&
                                !scenario_.pool.capacity;
    refuse(line, fmt::format("{}, and so would the search; {}{}", cause,
                             lacks_capacity ? "give [pool] a capacity, or " : "", bound_the_tasks));
  }

  [[nodiscard]] std::string what_grows_with_tasks() const {
    const PoolSettings& pool = scenario_.pool;
    if (pool.queue != QueueKind::synchronous && !pool.capacity)
      return "the unbounded queue would grow without end";
    if (pool.queue == QueueKind::priority)
      return "the numbers that the priority queue gives its tasks would grow without end";
    return pool.block_timeout > 0 ? "block_timeout would make the clock run without end" : "";
  }

  /// Marks the tasks that a step hands over, and those that these do.
  void mark_offspring(const Step& step, std::bitset<max_tasks>& marked) const {
    for (int nth = 0; nth < tasks_handed_over_by(step); ++nth) {
      const int task = step.argument + nth;
      if (marked.test(task)) continue;
      marked.set(task);
      for (const Line& line : scripts_[scenario_.clients.size() + task])
        mark_offspring(line.step, marked);
    }
  }

  void refuse_cycle(const Line& line, int kind) const {
    std::bitset<max_tasks> offspring;
    mark_offspring(line.step, offspring);
    if (offspring.test(kind))
      refuse(line, fmt::format("each task '{}' would lead to another, and no run could end",
                               scenario_.tasks[kind].name));
  }
};

} // namespace

void check_open_scripts(const std::deque<Lines>& scripts, const Scenario& scenario) {
  OpenRules(scripts, scenario).check();
}

} // namespace ctlpool::scenario
