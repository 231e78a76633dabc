#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "check/monitor_state.hpp"
#include "check/pool/pool_observer.hpp"
#include "check/terms.hpp"
#include "ctlpool/future_task.hpp"
#include "engine/engine.hpp"
#include "scenario/property.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::check {

/// The properties that need a scenario: those of its tasks, futures and timers. The rest are the
/// PoolMonitor's. The monitor learns what happens from the shim, from the pool's hooks and from the
/// scenario's own tasks, and never from inside the executor. Its methods are called by the thread
/// concerned, one at a time.
class Monitor final : public PoolObserver {
public:
  using Activity = scenario::Activity;
  using Fate = scenario::Fate;

  Monitor(const scenario::Scenario& scenario, trace::Tracer& tracer);

  static Monitor& active();
  PoolMonitor& pool();

  void begin_run(engine::Control& control, bool traced) override;
  engine::ObserverMemory memory() override;
  void on_event(const engine::Event& event) override;
  std::optional<engine::Fault> explain_hang() override;

  // ---- Set-up, threads and steps (monitor.cpp)

  void name_task(const void* task, int index);
  void name_client(const void* client, const scenario::Script& script);
  void name_step(const void* instruction, const scenario::Step& step);
  /// Holds a pointer outside the model's state.
  void keep(void* interpreter);
  [[nodiscard]] void* kept() const;

  void driver_begins();
  void client_begins(const void* client);
  void client_ends();
  void step_begins(const void* instruction);
  /// Returns the activity to go back to.
  Activity enter(Activity activity, const void* task);
  void setting_refused();
  /// A call has returned that promises at least this state.
  void shutdown_returned(Ctl promised);

  // ---- Tasks, futures and interrupts (task_properties.cpp)

  void task_submitted(const void* task);
  void task_identified(TaskId id);
  /// Returns the task that is being rejected.
  const void* handler_begins();
  void handler_ends(const void* task, bool threw, bool kept_task);
  Activity task_begins(const void* task, bool is_interrupted);
  void task_ends(const void* task, Activity outer, bool threw, bool is_interrupted);
  void task_dropped(const void* task);
  void interrupt_seen();
  void interrupts_itself();
  /// Returns the task that the future belongs to.
  const void* future_created();
  void future_changed(const void* task, FutureState to);
  /// `result` is ran, threw or cancelled; none for a wrong value.
  void got(const void* task, Fate result);

  // ---- Growing, queueing and rejecting (admission_properties.cpp, queue_properties.cpp)

  /// The pool has not accepted the task that this thread is handing over.
  void task_refused();
  /// The queue that the scenario's settings ask for. An extension may yet replace it.
  void queue_made(const void* queue);

  // ---- The end of a run (rest_properties.cpp)

  void at_rest();
  void closed();
  void destroyed();

  // ---- The clock of an extended model (clock.cpp)

  /// Holds the atomic whose updates put the events of the clock in order.
  void keep_clock(void* clock);
  [[nodiscard]] void* clock() const;
  /// Lets any time pass that can matter, and returns the tick.
  int clock_read();
  void clock_reaches(int tick);
  void sleeps(Sleeper sleeper);
  /// Returns whether next_sleeper() has named this thread.
  bool wakes();
  /// At rest: the mutex of the threads that wait for time to pass, or null if none rightly does.
  void* time_must_pass();
  /// Under that mutex: first this, and then each condition to notify, until there is none.
  void pass_time();
  void* next_sleeper();

  // ---- Timers (timer_properties.cpp)

  void task_has_id(TaskId id);
  void hand_over_begins(const void* task);
  void hand_over_ends(const void* task, bool accepted);
  void worker_has_task(TaskId id);
  /// These come before task_begins and task_dropped.
  void run_begins(const void* task);
  void drop_begins(const void* task);
  [[nodiscard]] bool is_on_run(int run);

  // ---- Ordered queues, the block policy and the completion service (companion_properties.cpp)

  void block_begins();
  void block_gives_up();
  void took_completed(TaskId id);

private:
  [[nodiscard]] std::string task_on(int slot) const override;
  [[nodiscard]] std::vector<std::string> names_of(const std::vector<TaskId>& ids) const override;
  void show_queue() override;
  void on_worker_begin() override;
  void on_ctl_read(Ctl value) override;
  void on_shutdown() override;
  void on_count_rise(Ctl to) override;
  bool lets_thread_start() override;
  void on_rollback() override;
  void on_worker_leave(bool was_killed) override;
  void on_thread_end() override { end_errand(); }
  void on_setting(Setting which, std::int64_t before) override;
  void on_offer(bool accepted) override;
  void on_size_seen(std::size_t size) override;
  void on_queue_call(const void* queue, QueueCall call, TaskId id) override;

  ThreadNote& self() { return state_.threads[control_->current_thread()]; }
  ThreadContext& context() { return state_.contexts[control_->current_thread()]; }
  [[nodiscard]] int index_of(const void* task) const;
  [[nodiscard]] const std::string& name_of(int task) const { return scenario_.tasks[task].name; }
  [[nodiscard]] Ctl ctl() const { return state_.pool.pool.ctl; }
  [[nodiscard]] const PoolThreadNote& in_pool(int slot) const { return state_.pool.threads[slot]; }
  [[nodiscard]] Phase phase() const { return in_pool(control_->current_thread()).phase; }

  void count_prestart();
  void begin_hand_over();
  void weigh_errand(Ctl seen);
  void judge_start();
  void end_errand();
  void judge_hand_off(QueueCall call, TaskId id);
  [[nodiscard]] std::optional<Complaint> stranded_hand_off() const;
  [[nodiscard]] std::size_t queue_capacity() const;
  void require_of_queue(bool holds, std::string_view does, TaskId id, std::string_view though);
  std::optional<Complaint> compare_line();
  void settle(int task, Fate fate);
  [[nodiscard]] std::optional<Fate> fate_when_dropped(int task);
  std::optional<Complaint> complaint_at_rest();
  std::optional<Complaint> find_hang();
  [[nodiscard]] std::optional<Complaint> lost_future_wake_up() const;
  [[nodiscard]] std::string describe_waiters() const;
  [[nodiscard]] int task_with(TaskId id) const;
  [[nodiscard]] int ticks_that_matter() const;
  [[nodiscard]] const Sleeper* first_to_wake() const;
  bool runs_again(int task, bool threw);
  [[nodiscard]] std::optional<Complaint> timers_at_rest(const PoolView& view) const;
  void survey_queue();
  [[nodiscard]] bool comes_before(int task, int other) const;
  [[nodiscard]] std::optional<Complaint> blocked_in_vain(const PoolView& view) const;
  [[nodiscard]] std::optional<Complaint> missed_completion() const;

  const scenario::Scenario& scenario_;
  const Terms terms_;
  std::array<bool, scenario::max_tasks> is_cancellable_{};
  int largest_core_ = scenario_.pool.core;
  MonitorState state_;

  // Set once in a run, before its first choice.
  void* kept_ = nullptr;
  void* clock_ = nullptr;
  const void* own_queue_ = nullptr;
  std::array<const void*, scenario::max_tasks> task_addresses_{};

  // For the wording of a traced run, which never backtracks.
  std::array<TaskId, scenario::max_tasks> task_ids_{};
  std::vector<std::pair<const void*, const scenario::Script*>> clients_;
  std::vector<std::pair<const void*, const scenario::Step*>> steps_;
  std::array<const scenario::Step*, engine::max_threads> current_steps_{};
};

} // namespace ctlpool::check
