#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "engine/budget.hpp"
#include "engine/cached/search/explorer.hpp"
#include "support/system.hpp"

namespace ctlpool::engine::cached {

/// Gives an eighth of a search's time to the very search that a bound of two preemptions runs, so
/// that the first is at most eight times slower to a fault that the second finds.
///
/// That search has a process of its own, since what the full search learns about the program could
/// make it dearer. The two processes take turns, and so need no more cores than one.
class BoundedProcess {
public:
  static constexpr int bound = 2;

  struct Found {
    FaultKind kind{};
    Schedule schedule{};
    std::vector<std::string> notes{};
  };

  /// `search` runs in the new process, and must call its argument before each step.
  BoundedProcess(Budget& budget, std::function<Exploration(const Interlude&)> search)
      : budget_(budget), search_(std::move(search)) {}
  BoundedProcess(const BoundedProcess&) = delete;
  BoundedProcess& operator=(const BoundedProcess&) = delete;
  ~BoundedProcess() { end(); }

  /// Runs it for the time that it is owed.
  void catch_up();
  /// Runs it to its end, or until the budget is spent.
  void finish();
  [[nodiscard]] const std::optional<Found>& found() const { return found_; }

private:
  void give_turn();
  void start();
  [[noreturn]] void run_as_child(int answers);
  void end();

  Budget& budget_;
  std::function<Exploration(const Interlude&)> search_;
  double seconds_given_ = 0;
  pid_t child_ = 0;
  bool has_ended_ = false;
  std::optional<support::Pipe> turns_; // a byte starts one
  support::Descriptor answers_;
  std::optional<Found> found_;
};

} // namespace ctlpool::engine::cached
