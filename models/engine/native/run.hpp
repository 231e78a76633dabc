#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>

#include "engine/budget.hpp"
#include "engine/engine.hpp"
#include "engine/native/host.hpp"

namespace ctlpool::engine::native {

class Run;

/// What only its own thread touches.
struct Local {
  Run* run = nullptr;
  int slot = 0;
  std::atomic<int>* group = nullptr; // its count of members
  ThreadBody body{};
  std::minstd_rand random{};
  unsigned delay_one_in = 0;
  int operations = 0;
  int undisturbed = 0;
  bool peeking = false;
};

Local& local();

/// How a run ended, if not by completing.
struct Ending {
  std::optional<Fault> fault{};
  std::optional<Limit> limit{};
};

/// One run on real threads, and a record of which of them can move. Its threads share it, so the
/// ones that a fault leaves behind stay blocked on memory that stays valid.
class Run final : public Control, public std::enable_shared_from_this<Run> {
public:
  Run(const Program& program, Observer& observer, std::uint64_t seed);

  /// Runs the program, from a thread that is not one of its own.
  Ending perform(Budget& budget, std::uint64_t runs_so_far);
  [[nodiscard]] const Outcome& outcome() const { return outcome_; }

  int current_thread() override { return local().slot; }
  void fail(int code, const std::function<std::string()>& describe) override;
  int choose(int count) override;
  void peek(void (*look)(void*), void* argument) override;
  void record(int subject, std::uint8_t value) override { outcome_.at(subject) = value; }
  void name_subject(int /*subject*/, const void* /*object*/) override {}

  // ---- For the operations in host.cpp

  /// Returns the new thread's slot.
  int spawn(ThreadBody body, std::atomic<int>* group);
  void block(const host::Wait& wait);
  void changed(Operation operation);
  /// Waits while another thread has the run to itself, or gives that up if this one has.
  void checkpoint();
  /// Sleeps as a thread that can still move, but that holds no peek up.
  void nap(std::chrono::microseconds time);
  void report(Operation operation, std::uintptr_t object = 0);
  bool take_spurious_wakeup();
  host::Mutex& section() { return section_; }
  [[noreturn]] void abandon(Ending ending);

private:
  using Lock = std::unique_lock<std::mutex>;
  static constexpr int nobody = -1;

  struct Slot {
    bool alive = false;
    const host::Wait* wait = nullptr; // while it is blocked
    bool expired = false;
    std::condition_variable woken;
    std::optional<Party> stuck; // once it has seen the run end
  };

  void serve(const Local& start, void (*body)(void*), void* argument);
  int launch(Local start, void (*body)(void*), void* argument);
  void block(Lock& lock, const host::Wait& wait);
  void wait_while_another_is_alone(Lock& lock);
  void dispatch();
  void wake(Slot& slot);
  void end(Ending ending);
  [[noreturn]] void stay_behind(Lock& lock, Operation operation, const std::atomic<int>* holder);
  [[nodiscard]] bool all_have_stopped() const;
  Fault explain_hang();

  const Program program_;
  Observer& observer_;
  host::Mutex section_{/*recursive=*/true};
  Outcome outcome_{}; // under section_
  std::atomic<int> spurious_wakeups_;
  std::atomic<bool> needs_attention_{false}; // someone is alone, or the run has ended
  std::array<std::atomic<int>, static_cast<std::size_t>(Operation::exit) + 1> waiting_{};

  std::mutex mutex_; // guards the rest
  std::condition_variable quieter_;
  std::array<Slot, max_threads> slots_{};
  std::mt19937_64 seeds_;
  int running_ = 0;
  int napping_ = 0;    // of those that are running
  int alone_ = nobody; // the thread for which all others stand still
  bool hung_ = false;
  std::optional<Ending> ending_;
};

} // namespace ctlpool::engine::native
