#include "properties/generated/walks.hpp"

#include <array>
#include <random>
#include <stdexcept>

#include "check/monitor.hpp"
#include "engine/cached/machine.hpp"

namespace ctlpool::generated {
namespace {

using namespace engine::cached;

// Every thread gets its turns, and a scenario's run takes some hundreds of steps.
constexpr int steps_of_a_livelock = 20'000;

std::optional<std::string> walk_once(Machine& machine, Schedule schedule) {
  std::mt19937 random(schedule.seed);
  std::array<std::int64_t, engine::max_threads> priorities{};
  for (std::int64_t& priority : priorities) priority = static_cast<std::int64_t>(random());
  machine.reset();
  for (int step = 0; step < steps_of_a_livelock; ++step) {
    const ThreadSet threads = machine.halted() ? ThreadSet() : machine.runnable();
    if (machine.halted()) {
      if (machine.halt().fault) return machine.halt().fault->message;
      throw std::runtime_error("a run was stopped by " + std::string(machine.halt().limit));
    }
    if (threads.empty()) return std::nullopt;
    Transition transition{.thread = threads.nth(0)};
    for (const int slot : threads) {
      if (priorities.at(slot) > priorities.at(transition.thread)) transition.thread = slot;
    }
    if (random() % schedule.patience == 0) priorities.at(transition.thread) = -step;
    transition.choices = {.given = 1, .answers = {static_cast<std::uint8_t>(random())}};
    machine.step(transition);
  }
  return "a run does not end";
}

} // namespace

std::optional<std::string> walk(const scenario::Scenario& scenario, const run::Model& model,
                                std::span<const Schedule> schedules) {
  trace::Tracer tracer = run::tracer_for(run::EngineKind::cached);
  check::Monitor monitor(scenario, tracer);
  Facts facts(support::Sharing::this_process);
  facts.learn(Habit::needs_many_threads);
  std::optional<std::string> fault;
  with_machine(run::program_for(scenario, model), monitor, facts, [&](Machine& machine) {
    for (std::size_t next = 0; next < schedules.size() && !fault; ++next)
      fault = walk_once(machine, schedules[next]);
  });
  return fault;
}

} // namespace ctlpool::generated
