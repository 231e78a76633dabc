#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "properties/protocol/protocol.hpp"

// A script in which one command at a time is given to a pool at rest.
namespace ctlpool::sequential {

inline constexpr int task_count = 26;

enum class Verb : std::uint8_t {
  execute, // the verbs up to `remove` name a task
  submit,
  open, // lets a running task end
  get,  // on a thread of its own
  cancel,
  cancel_interrupt,
  remove,
  set_core, // these take a number
  set_max,
  set_keep_alive,
  advance, // the virtual clock
  core_timeout,
  set_policy,
  purge,
  prestart,
  prestart_all,
  shutdown,
  shutdown_now,
  await, // on a thread of its own
};
inline constexpr auto verb_names = std::to_array<std::string_view>(
    {"execute", "submit", "open", "get", "cancel", "cancel_interrupt", "remove", "set_core",
     "set_max", "set_keep_alive", "advance", "core_timeout", "set_policy", "purge", "prestart",
     "prestart_all", "shutdown", "shutdown_now", "await"});

struct Command {
  Verb verb{};
  int argument = 0;
};

/// What is special about a task. Each one holds its worker until its gate is opened.
struct Traits {
  bool throws = false;
  bool interrupts_itself = false;
  bool before_execute_throws = false;
  bool after_execute_throws = false;
  bool operator==(const Traits&) const = default;
};

/// What is fixed before the first command.
struct Setup {
  conformance::NewPool pool{}; // its settings only
  std::array<Traits, task_count> tasks{};
  std::vector<int> factory_throws{}; // the calls, counted from 1
  std::vector<int> factory_yields_nothing{};
  bool terminated_throws = false;
};

struct Script {
  Setup setup{};
  std::vector<Command> commands{};
};

inline std::string task_name(int task) { return {static_cast<char>('a' + task)}; }

/// The name of every thread that waits in `get` or `await`.
inline constexpr const char* waiter_name = "waiter";

/// The command as a step of the protocol.
std::string spell(const Command& command);

conformance::Request request_for(const Command& command);

/// Describes only the tasks that the commands hand to the pool.
conformance::NewPool new_pool_for(const Script& script);

} // namespace ctlpool::sequential
