#include <fmt/format.h>

#include <utility>

#include "scenario/parser.hpp"

// Names are TOML's bare keys and all else is a keyword, so nothing here needs escaping.
namespace ctlpool::scenario {
namespace {

std::string write_pool(const PoolSettings& pool) {
  std::string text = fmt::format("[pool]\ncore = {}\nmax = {}\nqueue = \"{}\"\n", pool.core,
                                 pool.max, name_of(pool.queue));
  if (pool.capacity) text += fmt::format("capacity = {}\n", *pool.capacity);
  if (pool.policy != Policy::abort) text += fmt::format("policy = \"{}\"\n", name_of(pool.policy));
  text += fmt::format("keep_alive = {}\n", pool.keep_alive);
  if (pool.core_timeout) text += "core_timeout = true\n";
  if (pool.block_timeout) text += fmt::format("block_timeout = {}\n", *pool.block_timeout);
  if (pool.continue_periodic) text += "continue_periodic = true\n";
  if (!pool.execute_delayed) text += "execute_delayed = false\n";
  if (pool.remove_on_cancel) text += "remove_on_cancel = true\n";
  return text;
}

std::string write_steps(const Script& script, const Scenario& scenario) {
  std::vector<std::string> steps;
  for (const Step& step : script.steps) steps.push_back('"' + spell(step, scenario) + '"');
  return fmt::format("[{}]", fmt::join(steps, ", "));
}

std::string write_client(const Script& client, const Scenario& scenario) {
  const std::string steps = write_steps(client, scenario);
  return client.name + " = " + (client.is_open ? "{ any = " + steps + " }" : steps) + "\n";
}

std::string write_bounds(const Bounds& bounds) {
  std::string text;
  if (bounds.threads) text += fmt::format("threads = {}\n", *bounds.threads);
  if (bounds.tasks) text += fmt::format("tasks = {}\n", *bounds.tasks);
  return text;
}

std::string write_faults(const Faults& faults) {
  std::string text;
  if (faults.thread_start != 0) text += fmt::format("thread_start = {}\n", faults.thread_start);
  if (faults.spurious_wakeup != 0)
    text += fmt::format("spurious_wakeup = {}\n", faults.spurious_wakeup);
  for (std::size_t hook = 0; hook < hook_names.size(); ++hook) {
    if (faults.throws.at(hook) != 0)
      text += fmt::format("{} = {}\n", hook_names.at(hook), faults.throws.at(hook));
  }
  return text;
}

std::string write_outcomes(std::string_view key, const std::vector<Outcome>& outcomes) {
  if (outcomes.empty()) return {};
  std::string text = fmt::format("{} = [\n", key);
  for (const Outcome& outcome : outcomes) text += "  " + to_toml(outcome) + ",\n";
  return text + "]\n";
}

std::string write_expectation(const Expectation& expect) {
  const std::string verdict =
      expect.violated
          ? fmt::format("verdict = \"violated\"\nproperty = \"{}\"\n", name_of(*expect.violated))
          : "verdict = \"verified\"\n";
  return verdict + write_outcomes("reaches", expect.reaches) +
         write_outcomes("never", expect.never);
}

std::string write_argument(const Step& step, const Scenario& scenario) {
  const Syntax& syntax = form_of(step.action).syntax;
  const auto index = static_cast<std::size_t>(step.argument);
  switch (syntax.argument) {
  case Argument::none: break;
  case Argument::task: return " " + scenario.tasks.at(index).name;
  case Argument::gate: return " " + scenario.gates.at(index);
  case Argument::client: return " " + scenario.clients.at(index).name;
  case Argument::keyword: return fmt::format(" {}", syntax.keywords[index]);
  case Argument::size: return fmt::format(" {}", step.argument);
  case Argument::tasks:
    std::string names;
    for (const Script& task : std::span(scenario.tasks).subspan(index, step.numbers[0]))
      names += " " + task.name;
    return names;
  }
  return {};
}

std::string section(std::string_view name, const std::string& body) {
  return body.empty() ? body : fmt::format("\n[{}]\n{}", name, body);
}

} // namespace

std::string spell(Answer answer, Action action, const Scenario& scenario) {
  if (answer >= Answer::ok && is_a_word(answer))
    return std::string(answer_words.at(index_of_word(answer)));
  const auto index = static_cast<std::size_t>(answer);
  const Values values = form_of(action).answers.values();
  if (values == Values::tasks && index < scenario.tasks.size()) return scenario.tasks[index].name;
  if (values == Values::keep_alive_times) return std::string(keep_alive_names.at(index));
  return std::to_string(static_cast<int>(answer));
}

std::string spell(const Step& step, const Scenario& scenario) {
  std::string text = std::string(name_of(step.action)) + write_argument(step, scenario);
  for (std::size_t number = 0; number < form_of(step.action).syntax.numbers; ++number)
    text += fmt::format(" {}", step.numbers.at(number));
  if (step.priority != 0) text += fmt::format(" priority {}", step.priority);
  if (is_timed(step)) text += fmt::format(" within {}", step.within);
  std::string_view before = " -> ";
  for (const Answer answer : step.stated.any_of) {
    if (answer != Answer::unstated)
      text.append(std::exchange(before, "|")).append(spell(answer, step.action, scenario));
  }
  return text;
}

std::string to_toml(const Outcome& outcome) {
  std::vector<std::string> fates;
  for (const auto& [task, fate] : outcome)
    fates.push_back(fmt::format("{} = \"{}\"", task, name_of(fate)));
  return fates.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(fates, ", "));
}

std::string to_toml(const Scenario& scenario) {
  std::string clients;
  for (const Script& client : scenario.clients) clients += write_client(client, scenario);
  std::string tasks;
  for (const Script& task : scenario.tasks) {
    if (!task.steps.empty()) tasks += task.name + " = " + write_steps(task, scenario) + "\n";
  }
  return write_pool(scenario.pool) + section("clients", clients) + section("tasks", tasks) +
         section("faults", write_faults(scenario.faults)) +
         section("bounds", write_bounds(scenario.bounds)) +
         section("expect", scenario.expect ? write_expectation(*scenario.expect) : "");
}

} // namespace ctlpool::scenario
