#include "scenario/scripts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "scenario/open_rules.hpp"
#include "scenario/script_lines.hpp"

namespace ctlpool::scenario {
namespace {

/// Turns names into indices, and refuses scripts that cannot mean what their writer meant.
class Linker {
public:
  Linker(const std::vector<WrittenScript>& clients, const std::vector<WrittenScript>& tasks,
         Scenario& scenario)
      : written_tasks_(tasks), scenario_(scenario) {
    for (const WrittenScript& client : clients) add_client(client);
  }

  void link() {
    number_tasks();
    find_kinds();
    check_repeats();
    for (const WrittenScript& task : written_tasks_) require_task(scenario_, task.name, task.place);
    for (std::size_t script = 0; script < scripts_.size(); ++script) resolve(script);
    if (is_open(scenario_)) check_open_scripts(scripts_, scenario_);
    check_gates();
    check_completions();
    check_probes();
    check_destruction();
    check_futures_can_exist();
  }

private:
  const std::vector<WrittenScript>& written_tasks_;
  Scenario& scenario_;
  std::deque<Lines> scripts_;      // the clients', then the tasks'; references survive growth
  std::vector<Line> hand_overs_{}; // by task
  std::vector<Line> repeats_{};    // the hand-overs that are not the first of their task

  Script& linked(std::size_t script) {
    const std::size_t clients = scenario_.clients.size();
    return script < clients ? scenario_.clients[script] : scenario_.tasks[script - clients];
  }

  void add_client(const WrittenScript& client) {
    check_count(scripts_.size() + 1, max_clients, "clients", client.place);
    if (client.name == "main" || client.name.starts_with("worker-"))
      throw support::InputError(client.place,
                                support::quote(client.name) + " is how traces name another thread");
    scripts_.push_back(read_script(client, scenario_.pool));
    refuse_counting_runs(scripts_.back());
    for (const Line& line : scripts_.back()) {
      if (needs_a_token(line.step.action))
        throw support::InputError(line.place, fmt::format("only a task has a stop token for '{}'",
                                                          name_of(line.step.action)));
    }
    scenario_.clients.push_back({.name = client.name, .is_open = client.is_open});
  }

  void number_tasks() {
    // NOLINTNEXTLINE(modernize-loop-convert): add_task appends to scripts_
    for (std::size_t script = 0; script < scripts_.size(); ++script) {
      for (const Line& line : scripts_[script]) {
        if (hands_over(line.step.action)) add_task(line);
        for (const std::string& name : line.batch)
          add_task({line.step, name, line.place, line.batch});
      }
    }
  }

  /// Whatever an open client or a kind hands over is a kind.
  void find_kinds() {
    for (bool found = true; std::exchange(found, false);) {
      const auto mark = [&](const std::string& name, const Line& line) {
        found |= !std::exchange(scenario_.tasks[index_of(name, line)].is_open, true);
      };
      for (std::size_t script = 0; script < scripts_.size(); ++script) {
        if (!linked(script).is_open) continue;
        for (const Line& line : scripts_[script]) {
          if (hands_over(line.step.action)) mark(line.name, line);
          for (const std::string& name : line.batch) mark(name, line);
        }
      }
    }
  }

  void check_repeats() const {
    for (const Line& line : repeats_) {
      const int task = index_of(line.name, line);
      const Line& first = hand_overs_[task];
      const bool is_a_kind = scenario_.tasks[task].is_open;
      const bool is_alike =
          line.step.action == first.step.action && line.step.numbers == first.step.numbers &&
          line.step.priority == first.step.priority && line.batch == first.batch &&
          std::ranges::count(line.batch, line.name) < 2;
      if (is_a_kind && is_alike) continue;
      throw support::InputError(
          line.place, fmt::format("task '{}' is handed to the pool {}, first on line {}; give each "
                                  "{} its own name",
                                  line.name, is_a_kind ? "in two ways" : "twice", first.place.line,
                                  is_a_kind ? "kind" : "task"));
    }
  }

  void add_task(const Line& line) {
    if (std::ranges::count(hand_overs_, line.name, &Line::name) > 0)
      return repeats_.push_back(line);
    check_count(hand_overs_.size() + 1, max_tasks, "tasks", line.place);
    hand_overs_.push_back(line);
    scenario_.tasks.push_back({line.name});
    const auto body = std::ranges::find(written_tasks_, line.name, &WrittenScript::name);
    scripts_.push_back(body == written_tasks_.end() ? Lines{} : read_script(*body, scenario_.pool));
    if (is_periodic(line.step.action)) check_periodic(line, scripts_.back());
    else refuse_counting_runs(scripts_.back());
    for (const Line& step : scripts_.back()) {
      if (step.step.action == Action::rest)
        throw support::InputError(step.place, "only a client can wait for rest; a task can wait "
                                              "for a gate that the client then opens");
    }
  }

  static void refuse_counting_runs(const Lines& script) {
    for (const Line& line : script) {
      if (line.step.action == Action::raise_on_run)
        throw support::InputError(line.place, "only a periodic task has runs to count: write "
                                              "'throw' for 'throw_on_run'");
    }
  }

  static void check_periodic(const Line& hand_over, const Lines& script) {
    bool ends = false;
    for (const Line& line : script) {
      ends |= line.step.action == Action::raise || line.step.action == Action::raise_on_run;
      if (tasks_handed_over_by(line.step) > 0)
        throw support::InputError(
            line.place,
            fmt::format("the periodic task '{}' would hand '{}' to the pool on each "
                        "run, and a task is handed over once",
                        hand_over.name, line.batch.empty() ? line.name : line.batch[0]));
    }
    if (!ends)
      throw support::InputError(
          hand_over.place,
          fmt::format("the periodic task '{0}' could run without end, and so would the search: "
                      "give it a last run, as with {0} = [\"throw_on_run 2\"] in [tasks]",
                      hand_over.name));
  }

  void resolve(std::size_t script) {
    for (Line& line : scripts_[script]) {
      if (names_a_task(line.step.action)) line.step.argument = task_of(line);
      if (names_a_gate(line.step.action)) line.step.argument = gate_of(line);
      if (line.step.action == Action::interrupt) line.step.argument = client_of(line);
      if (!line.batch.empty()) line.step.argument = index_of(line.batch[0], line);
      refuse_ambiguous_result(line);
      for (std::size_t index = 0; index < line.stated_tasks.size(); ++index)
        line.step.stated.any_of.at(index) = number(stated_task(line.stated_tasks[index], line));
      linked(script).steps.push_back(line.step);
    }
  }

  [[nodiscard]] int index_of(std::string_view task, const Line& line) const {
    return static_cast<int>(require_task(scenario_, task, line.place));
  }

  [[nodiscard]] int task_of(const Line& line) const {
    const int task = index_of(line.name, line);
    const Action action = line.step.action;
    const Action hand_over = hand_overs_[task].step.action;
    if (invokes(hand_over))
      throw support::InputError(line.place,
                                fmt::format("'{} {}' cannot reach a task of '{}', which keeps its "
                                            "futures until they are done",
                                            name_of(action), line.name, name_of(hand_over)));
    if (needs_a_future(action) && !keeps_a_future(hand_over))
      throw support::InputError(
          line.place, fmt::format("'{0} {1}' needs a future: write 'submit {1}' for '{2} {1}'",
                                  name_of(action), line.name, name_of(hand_over)));
    if (action == Action::take && (is_periodic(hand_over) || hand_over == Action::submit_task))
      throw support::InputError(line.place,
                                fmt::format("'{}' has no result to take: write 'get'", line.name));
    if (needs_a_timer(action) && !schedules(hand_over))
      throw support::InputError(line.place, fmt::format("'{} {}' needs a task that is scheduled",
                                                        name_of(action), line.name));
    return task;
  }

  [[nodiscard]] static bool can_give(const Line& line, const Line& hand_over) {
    if (line.step.action == Action::take_completed)
      return hand_over.step.action == Action::submit_to_service;
    return line.step.action == Action::invoke_any &&
           std::ranges::count(line.batch, hand_over.name) > 0;
  }

  void refuse_ambiguous_result(const Line& line) const {
    for (const Line& task : hand_overs_) {
      const auto word = support::find_keyword(task.name, answer_words);
      if (word && line.step.stated.allows(word_at(*word)) && can_give(line, task))
        throw support::InputError(
            line.place,
            fmt::format("'{}' is both a result and a task here: rename the task", task.name));
    }
  }

  [[nodiscard]] int stated_task(const std::string& name, const Line& line) const {
    const int task = index_of(name, line);
    if (!can_give(line, hand_overs_[task]))
      throw support::InputError(line.place, fmt::format("this '{}' never gives the task '{}'",
                                                        name_of(line.step.action), name));
    return task;
  }

  [[nodiscard]] int client_of(const Line& line) const {
    std::vector<std::string_view> names;
    for (const Script& client : scenario_.clients) {
      if (client.name == line.name) return static_cast<int>(names.size());
      names.emplace_back(client.name);
    }
    throw support::InputError(line.place, support::describe_unknown("client", line.name, names));
  }

  int gate_of(const Line& line) {
    std::vector<std::string>& gates = scenario_.gates;
    const auto gate = static_cast<int>(std::ranges::find(gates, line.name) - gates.begin());
    if (gate == std::ssize(gates)) gates.push_back(line.name);
    check_count(gates.size(), max_gates, "gates", line.place);
    return gate;
  }

  [[nodiscard]] const Line* find_line(Step step) const {
    for (const Lines& lines : scripts_) {
      const auto found = std::ranges::find_if(lines, [&](const Line& line) {
        return line.step.action == step.action && line.step.argument == step.argument;
      });
      if (found != lines.end()) return &*found;
    }
    return nullptr;
  }

  /// A gate may stay shut on purpose, but beside one that nobody waits for it is a slip.
  void check_gates() const {
    const Line* never_opened = nullptr;
    const Line* never_awaited = nullptr;
    for (int gate = 0; gate < std::ssize(scenario_.gates); ++gate) {
      const Line* const open = find_line({Action::open, gate});
      const Line* const wait = find_line({Action::wait, gate});
      if (open == nullptr) never_opened = wait;
      if (wait == nullptr) never_awaited = open;
    }
    if (never_opened != nullptr && never_awaited != nullptr)
      throw support::InputError(
          never_opened->place,
          fmt::format("nobody opens gate '{}'; did you mean '{}', which nobody waits "
                      "for?",
                      never_opened->name, never_awaited->name));
  }

  /// The monitor would take a probe's futures and workers for those of the scenario's own tasks.
  void check_probes() const {
    if (hand_overs_.empty()) return;
    for (const Lines& lines : scripts_) {
      for (const Line& line : lines) {
        if (line.step.action == Action::probe)
          throw support::InputError(line.place, "a scenario with a 'probe' cannot have tasks");
      }
    }
  }

  void check_completions() const {
    const Line* const take = find_line({Action::take_completed});
    const auto feeds = [](const Line& line) {
      return line.step.action == Action::submit_to_service;
    };
    if (take != nullptr && !is_timed(take->step) && std::ranges::none_of(hand_overs_, feeds))
      throw support::InputError(take->place, "'take_completed' would wait forever, since no step "
                                             "is a 'submit_to_service'");
  }

  void check_destruction() const {
    const Line* destroys = nullptr;
    for (std::size_t script = 0; script < scripts_.size(); ++script) {
      bool is_gone = false;
      for (const Line& line : scripts_[script]) {
        if (is_gone && calls_the_pool(line.step.action))
          throw support::InputError(
              line.place, fmt::format("'{}' comes after 'destroy', when there is no pool to call",
                                      name_of(line.step.action)));
        if (line.step.action != Action::destroy) continue;
        if (script >= scenario_.clients.size())
          throw support::InputError(line.place, "only a client can destroy the pool: for a task, "
                                                "it would start a thread that no search controls");
        if (destroys != nullptr)
          throw support::InputError(
              line.place,
              fmt::format("the pool is destroyed twice, first on line {}", destroys->place.line));
        destroys = &line;
        is_gone = true;
      }
    }
  }

  /// Runs all scripts as far as they go when only a missing future holds a step up.
  void check_futures_can_exist() const {
    const std::size_t clients = scenario_.clients.size();
    std::vector<bool> started(scripts_.size());
    std::fill_n(started.begin(), clients, true);
    std::vector<std::size_t> next(scripts_.size());
    const auto can_step = [&](std::size_t script) {
      return started[script] && next[script] < scripts_[script].size();
    };
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t script = 0; script < scripts_.size(); ++script) {
        for (; can_step(script); ++next[script], moved = true) {
          const Step step = scripts_[script][next[script]].step;
          const std::size_t task = clients + static_cast<std::size_t>(step.argument);
          const bool is_a_menu = script < clients && scenario_.clients[script].is_open;
          if (needs_a_future(step.action) && !started[task] && !is_a_menu) break;
          for (int nth = 0; nth < tasks_handed_over_by(step); ++nth) started[task + nth] = true;
        }
      }
    }
    for (std::size_t script = 0; script < scripts_.size(); ++script) {
      if (!can_step(script)) continue;
      const Line& line = scripts_[script][next[script]];
      throw support::InputError(line.place,
                                fmt::format("'{0} {1}' can only come before '{2} {1}', and "
                                            "would wait for it forever",
                                            name_of(line.step.action), line.name,
                                            name_of(hand_overs_[line.step.argument].step.action)));
    }
  }
};

} // namespace

std::size_t require_task(const Scenario& scenario, std::string_view name, support::Place place) {
  std::vector<std::string_view> names;
  for (const Script& task : scenario.tasks) {
    if (task.name == name) return names.size();
    names.emplace_back(task.name);
  }
  throw support::InputError(place, "no step that can run executes or submits the " +
                                       support::describe_unknown("task", name, names));
}

void link_scripts(const std::vector<WrittenScript>& clients,
                  const std::vector<WrittenScript>& tasks, Scenario& scenario) {
  Linker(clients, tasks, scenario).link();
}

} // namespace ctlpool::scenario
