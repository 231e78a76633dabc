#include <fmt/format.h>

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

std::string write_script(const Script& script, const Scenario& scenario) {
  std::vector<std::string> steps;
  for (const Step& step : script.steps) steps.push_back('"' + spell(step, scenario) + '"');
  return fmt::format("{} = [{}]\n", script.name, fmt::join(steps, ", "));
}

std::string write_faults(const Faults& faults) {
  std::string text;
  if (faults.thread_start != 0) text += fmt::format("thread_start = {}\n", faults.thread_start);
  if (faults.spurious_wakeup != 0)
    text += fmt::format("spurious_wakeup = {}\n", faults.spurious_wakeup);
  return text;
}

std::string write_expectation(const Expectation& expect) {
  if (expect.violated)
    return fmt::format("verdict = \"violated\"\nproperty = \"{}\"\n", name_of(*expect.violated));
  std::string text = "verdict = \"verified\"\n";
  if (expect.reaches.empty()) return text;
  text += "reaches = [\n";
  for (const Outcome& outcome : expect.reaches) text += "  " + to_toml(outcome) + ",\n";
  return text + "]\n";
}

std::string section(std::string_view name, const std::string& body) {
  return body.empty() ? body : fmt::format("\n[{}]\n{}", name, body);
}

} // namespace

std::string to_toml(const Outcome& outcome) {
  std::vector<std::string> fates;
  for (const auto& [task, fate] : outcome)
    fates.push_back(fmt::format("{} = \"{}\"", task, name_of(fate)));
  return fates.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(fates, ", "));
}

std::string to_toml(const Scenario& scenario) {
  std::string clients;
  for (const Script& client : scenario.clients) clients += write_script(client, scenario);
  std::string tasks;
  for (const Script& task : scenario.tasks) {
    if (!task.steps.empty()) tasks += write_script(task, scenario);
  }
  return write_pool(scenario.pool) + section("clients", clients) + section("tasks", tasks) +
         section("faults", write_faults(scenario.faults)) +
         section("expect", scenario.expect ? write_expectation(*scenario.expect) : "");
}

} // namespace ctlpool::scenario
