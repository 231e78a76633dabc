#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scenario/scenario.hpp"

// The lines that `ctlpool conform` and a port exchange: see docs/conformance.md.
namespace ctlpool::conformance {

inline constexpr int protocol_version = 1;
inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20U;

/// How many times one rejection may come back to the handler before a port calls it an overflow.
inline constexpr int max_handler_depth = 20;

using Names = std::vector<std::string>;
using Scripts = std::map<std::string, Names>;

struct Hello {
  int version = protocol_version;
};

struct NewPool {
  int core = 1;
  int max = 1;
  scenario::QueueKind queue = scenario::QueueKind::linked;
  int capacity = 0; // 0: no bound
  scenario::Policy policy = scenario::Policy::abort;
  int keep_alive = 1; // in seconds of the virtual clock
  bool core_timeout = false;
  Scripts tasks{};
  Names fail{};      // the events at which a hook or the factory throws
  Names no_thread{}; // the events at which the factory yields nothing
  bool pause = false;
};

struct Step {
  std::string step;
};

struct Start {
  Scripts clients;
};

struct Resume {
  std::string thread;
};

using Request = std::variant<Hello, NewPool, Step, Start, Resume>;

/// The answer to Hello.
struct Greeting {
  int version = protocol_version;
  std::string name;
};

inline constexpr auto pool_states =
    std::to_array<std::string_view>({"running", "terminating", "terminated"});

/// The answer to every other request: the pool at rest, and what happened on the way there.
struct Rest {
  std::string state;
  int workers = 0;
  int active = 0;
  int largest = 0;
  int completed = 0;
  Names queue{};
  Names done{};   // sorted
  Names events{}; // sorted, because threads that run at once have no order
  std::map<std::string, std::string> paused{};

  [[nodiscard]] bool is_running() const { return state == pool_states[0]; }
  [[nodiscard]] bool is_terminating() const { return state == pool_states[1]; }
  [[nodiscard]] bool is_terminated() const { return state == pool_states[2]; }
  auto operator<=>(const Rest&) const = default;
};

/// A line that the protocol does not allow.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string encode(const Request& request);
std::string encode(const Greeting& greeting);
std::string encode(const Rest& rest);

// These throw ProtocolError, and nothing else.
Request decode_request(std::string_view line);
Greeting decode_greeting(std::string_view line);
Rest decode_rest(std::string_view line);

/// One line for each field in which the two differ.
Names differences(const Rest& expected, const Rest& actual);

/// The start of a port's text, in quotes and safe to print.
std::string excerpt(std::string_view text);

} // namespace ctlpool::conformance
