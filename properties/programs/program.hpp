#pragma once

#include <cstdint>
#include <optional>
#include <vector>

// The small concurrent programs on which the checker is compared with an interpreter. See
// docs/oracle.md.
namespace ctlpool::oracle {

/// A cell holds a mutex, a condition, an atomic number, a plain number and an atomic pointer, its
/// link. A few cells are global, and each heap block is one.
inline constexpr int global_cells = 3;
inline constexpr int most_first_threads = 3;

/// In place of a global cell's number: the block that the thread's one pointer leads to.
inline constexpr int own_block = global_cells;

/// Each thread has two numbers of its own, its registers. `r` is the one that a statement names.
enum class Action : std::uint8_t {
  load,             // r = atomic
  store,            // atomic = value
  exchange,         // r = atomic, atomic = value
  compare_exchange, // r = atomic, and atomic = value if it was `expected`
  fetch_add,        // r = atomic, atomic += value
  count_atomically, // atomic += value
  read,             // r = plain
  write,            // plain = value
  write_sum,        // plain = r + value
  count,            // plain += value
  lock,
  try_lock, // r = whether it succeeded
  unlock,
  wait,
  timed_wait, // r = whether it timed out
  notify_one,
  notify_all,
  begin_visit, // these three are how a pool's destructor waits for its callers
  end_visit,
  await_visits,
  allocate,      // pointer = a new block
  free,          // of the pointer, which keeps its value
  load_link,     // pointer = link
  exchange_link, // swaps the two
  take_link,     // pointer = link, link = null
  read_shelf,    // pointer = the shelf, which is one plain, global pointer
  write_shelf,
  exchange_shelf,
  forget, // pointer = null
  report, // makes r the thread's part of the final state
  check,  // asserts the test
  branch, // if (test) first else second
  loop,   // for (;;) { first; if (test) break; second }
  fork,   // a new thread runs `first` while this one runs `second`, and is then joined
};

enum class Test : std::uint8_t { equal, unequal, less, has_block };

struct Statement;
using Script = std::vector<Statement>;

struct Statement {
  Action action{};
  int cell = 0;
  int reg = 0;
  int value = 0;
  int expected = 0;
  Test test{}; // of r against `value`
  Script first{};
  Script second{};
  bool operator==(const Statement&) const = default;
};

/// How code reaches the engine: as a user's C program, or as the model of a scenario does.
enum class Route : std::uint8_t { user, model };

/// The main thread runs `before`, starts the threads, joins them and runs `after`. A thread starts
/// with its parent's pointer, and `after` with the one that the main thread had last.
struct Program {
  Script before{};
  std::vector<Script> threads{};
  Script after{};
  /// If so, the main thread runs the last of `threads` itself, once it has started the others.
  bool main_takes_part = false;
  /// Which globals are in the final state: bit 2n for the atomic of cell n, the next for its plain
  /// number. The others may be counters that nothing reads.
  unsigned observed = 0;
  std::optional<int> spurious_wakeups{}; // none stands for no limit
  bool time_outs_are_progress = true;    // false only in a model
};

} // namespace ctlpool::oracle
