#include "properties/conformance/scripts.hpp"

#include <fmt/format.h>

#include <random>
#include <utility>

#include "properties/sequential/model.hpp"

namespace ctlpool::conformance {
namespace {

using sequential::Command;
using sequential::Model;
using sequential::Script;
using sequential::Verb;

/// Each attempt at a port that hangs costs the whole time-out, so shrinking has a limit.
constexpr std::chrono::seconds shrinking_time{60};

Script pick_script(int commands, Departures as_jdk, const sequential::Pick& pick) {
  Script script{.setup = sequential::pick_setup(pick)};
  Model model(script.setup, as_jdk);
  while (std::ssize(script.commands) < commands) {
    const Command command = sequential::pick_command(model.likely_state(), pick);
    if (model.apply(command)) script.commands.push_back(command);
  }
  return script;
}

Names tell(const Script& script) {
  const NewPool pool = new_pool_for(script);
  Names story{fmt::format(
      "pool: core {}, max {}, {} queue{}, {}, keep-alive {}{}", pool.core, pool.max,
      name_of(pool.queue), pool.capacity > 0 ? fmt::format(" of {}", pool.capacity) : "",
      name_of(pool.policy), pool.keep_alive, pool.core_timeout ? ", core time-out" : "")};
  for (const auto& [name, steps] : pool.tasks) {
    if (steps.size() > 1) story.push_back(fmt::format("task {}: {}", name, fmt::join(steps, ", ")));
  }
  if (!pool.fail.empty()) story.push_back(fmt::format("throws at: {}", fmt::join(pool.fail, ", ")));
  if (!pool.no_thread.empty())
    story.push_back(fmt::format("no thread at: {}", fmt::join(pool.no_thread, ", ")));
  for (std::size_t index = 0; index < script.commands.size(); ++index)
    story.push_back(fmt::format("{}. {}", index + 1, spell(script.commands[index])));
  return story;
}

struct Failure {
  Script script; // ends with the command that failed
  std::string kind;
  std::string message;
};

class Runner {
public:
  Runner(Port& port, Departures as_jdk) : port_(port), as_jdk_(as_jdk) {}

  /// The model must admit every command.
  std::optional<Failure> run(const Script& script, Departures& shown) {
    std::size_t given = 0;
    const auto fail = [&](const char* kind, std::string message) {
      port_.skip_answers();
      Failure failure{script, kind, std::move(message)};
      failure.script.commands.resize(given);
      return failure;
    };
    try {
      port_.send(new_pool_for(script));
      for (const Command& command : script.commands) port_.send(request_for(command));
      for (Model model(script.setup, as_jdk_);; model.apply(script.commands[given++])) {
        const Rest rest = port_.receive();
        if (rest != model.rest()) {
          return fail("mismatch",
                      fmt::format("after the last command, the state at rest differs\n{}{}",
                                  fmt::join(differences(model.rest(), rest), "\n"),
                                  explain(model.explaining(rest) & ~as_jdk_)));
        }
        shown |= model.decisive() & as_jdk_;
        if (given == script.commands.size()) return std::nullopt;
      }
    } catch (const PortFailure& failure) {
      return fail("port-failure", failure.what());
    }
  }

  /// Ends when no single simplification fails in the same way.
  Failure shrink(Failure failure) {
    const auto deadline = std::chrono::steady_clock::now() + shrinking_time;
    for (bool shrunk = true; std::exchange(shrunk, false);) {
      for (Script& simpler : simplifications(failure.script)) {
        if (std::chrono::steady_clock::now() > deadline) return failure;
        Model model(simpler.setup, as_jdk_);
        std::erase_if(simpler.commands, [&](const Command& next) { return !model.apply(next); });
        Departures ignored;
        std::optional<Failure> again = run(simpler, ignored);
        if (!again || again->kind != failure.kind) continue;
        failure = std::move(*again);
        shrunk = true;
        break;
      }
    }
    return failure;
  }

private:
  static std::vector<Script> simplifications(const Script& script) {
    std::vector<Script> all;
    const auto copy = [&]() -> Script& { return all.emplace_back(script); };
    const std::ptrdiff_t size = std::ssize(script.commands);
    for (std::ptrdiff_t width = size / 2; width > 0; width /= 2) {
      for (std::ptrdiff_t first = 0; first + width < size; first += width) {
        std::vector<Command>& commands = copy().commands;
        commands.erase(commands.begin() + first, commands.begin() + first + width);
      }
    }
    for (std::ptrdiff_t index = 0; index + 1 < size; ++index) add_as_setting(script, index, all);
    if (size > 1 && script.commands.back().verb != Verb::shutdown)
      copy().commands.back() = {Verb::shutdown};
    add_plainer_setups(script.setup, [&]() -> sequential::Setup& { return copy().setup; });
    for (std::size_t index = 0; index < script.commands.size(); ++index) {
      const auto [verb, argument] = script.commands[index];
      if (verb >= Verb::set_core && verb <= Verb::advance && argument > 0)
        --copy().commands[index].argument;
      if (verb > Verb::submit) continue;
      if (verb == Verb::submit) copy().commands[index].verb = Verb::execute;
      if (script.setup.tasks.at(argument) != sequential::Traits())
        copy().setup.tasks.at(argument) = {};
    }
    // A smaller pool fills up sooner, which is a gain only with one task less.
    const std::size_t singles = all.size();
    for (std::size_t index = 0; index < singles; ++index) {
      const Script shorter = all[index];
      if (shorter.commands.size() + 1 != script.commands.size()) continue;
      add_smaller_pools(shorter.setup.pool,
                        [&]() -> NewPool& { return all.emplace_back(shorter).setup.pool; });
    }
    return all;
  }

  /// The script with one of its setters moved into the constructor.
  static void add_as_setting(Script script, std::ptrdiff_t index, std::vector<Script>& all) {
    Model model(script.setup);
    const Command setter = script.commands.at(index);
    if (setter.verb < Verb::set_core || setter.verb > Verb::set_policy || !model.apply(setter))
      return;
    const sequential::PoolState& state = model.likely_state();
    NewPool& pool = script.setup.pool;
    pool.core = state.core;
    pool.max = state.max;
    pool.keep_alive = state.keep_alive;
    pool.core_timeout = state.core_timeout;
    pool.policy = state.policy;
    script.commands.erase(script.commands.begin() + index);
    all.push_back(std::move(script));
  }

  static void add_plainer_setups(const sequential::Setup& setup, const auto& copy) {
    if (setup.terminated_throws) copy().terminated_throws = false;
    for (const auto calls :
         {&sequential::Setup::factory_throws, &sequential::Setup::factory_yields_nothing}) {
      for (const int call : setup.*calls) std::erase(copy().*calls, call);
    }
    if (setup.pool.keep_alive > 1) --copy().pool.keep_alive;
    if (setup.pool.core_timeout) copy().pool.core_timeout = false;
    if (setup.pool.policy != scenario::Policy::abort) copy().pool.policy = scenario::Policy::abort;
    if (setup.pool.queue != scenario::QueueKind::linked || setup.pool.capacity > 0) {
      NewPool& pool = copy().pool;
      pool.queue = scenario::QueueKind::linked;
      pool.capacity = 0;
    }
    add_smaller_pools(setup.pool, [&]() -> NewPool& { return copy().pool; });
  }

  static void add_smaller_pools(const NewPool& pool, const auto& copy) {
    if (pool.core > 0) --copy().core;
    if (pool.max > 1) {
      NewPool& smaller = copy();
      smaller.core = std::min(smaller.core, --smaller.max);
    }
    if (pool.capacity > 1) --copy().capacity;
  }

  Port& port_;
  Departures as_jdk_;
};

Finding run_some(Port& port, int scripts, const ScriptSettings& settings, std::mt19937_64& chance) {
  const Departures as_jdk = settings.as_jdk ? ~Departures() : Departures();
  const sequential::Pick pick = [&](int count) { return static_cast<int>(chance() % count); };
  Runner runner(port, as_jdk);
  Finding finding;
  while (std::cmp_less(finding.runs, scripts) && !finding.refutation) {
    Departures shown;
    std::optional<Failure> failure =
        runner.run(pick_script(settings.commands, as_jdk, pick), shown);
    finding.count(shown);
    if (!failure) continue;
    const auto [script, kind, message] = runner.shrink(std::move(*failure));
    Names transcript{encode(Request(new_pool_for(script)))};
    for (const Command& command : script.commands)
      transcript.push_back(encode(request_for(command)));
    finding.refutation = {kind, message, tell(script), std::move(transcript)};
  }
  return finding;
}

} // namespace

Finding run_scripts(Ports& ports, const ScriptSettings& settings) {
  constexpr int in_a_part = 50;
  const int parts = (settings.scripts + in_a_part - 1) / in_a_part;
  return ports.run(parts, [&](Port& port, std::size_t part, std::mt19937_64& chance) {
    const int left = settings.scripts - static_cast<int>(part) * in_a_part;
    return run_some(port, std::min(left, in_a_part), settings, chance);
  });
}

} // namespace ctlpool::conformance
