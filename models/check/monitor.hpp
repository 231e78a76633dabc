#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "check/call_limits.hpp"
#include "check/monitor_state.hpp"
#include "check/open_findings.hpp"
#include "check/pool/pool_observer.hpp"
#include "check/terms.hpp"
#include "ctlpool/future_task.hpp"
#include "engine/engine.hpp"
#include "scenario/property.hpp"
#include "scenario/scenario.hpp"
#include "support/region.hpp"

namespace ctlpool::check {

/// What an executor's getters show.
struct Counts {
  const void* executor = nullptr;
  /// Null if only `largest` and `completed` are wanted. Only an extended model fills it in.
  std::string* text = nullptr;
  std::int64_t size = 0;
  std::int64_t active = 0;
  std::int64_t largest = 0;
  std::int64_t completed = 0;
  std::int64_t queued = 0;
  std::int64_t tasks = 0;
};

/// What the end of a step is judged by. The thread holds it, so it is all zero unless it matters.
struct StepStart {
  enum class Flag : std::uint8_t { unknown, clear, set };
  enum class Time : std::uint8_t { unlimited, none, limited };

  scenario::Action action{};
  Flag interrupt{}; // if only the thread itself can change it
  Time time{};
  std::uint8_t unused = 0;
  std::int32_t due = 0; // a tick
};

/// Why nothing moves.
enum class Rest : std::uint8_t { final, awaited, timed };

constexpr scenario::KeepAlive kind_of_keep_alive(std::int64_t nanoseconds) {
  using enum scenario::KeepAlive;
  if (nanoseconds <= 0) return nanoseconds < 0 ? negative : zero;
  return nanoseconds == INT64_MAX ? scenario::KeepAlive::forever : short_time;
}

/// The properties that need a scenario: those of its tasks, futures and timers. The rest are the
/// PoolMonitor's. The monitor learns what happens from the shim, from the pool's hooks and from the
/// scenario's own tasks, and never from inside the executor. Its methods are called by the thread
/// concerned, one at a time.
class Monitor final : public PoolObserver {
public:
  using Activity = scenario::Activity;
  using Action = scenario::Action;
  using Answer = scenario::Answer;
  using Step = scenario::Step;
  using Fate = scenario::Fate;

  /// A run is cut off where it would go beyond `limits`. It has the same choices as without them,
  /// so its schedule replays without them too.
  Monitor(const scenario::Scenario& scenario, trace::Tracer& tracer,
          const CallLimits* limits = nullptr);

  static Monitor& active();
  PoolMonitor& pool();

  void begin_run(engine::Control& control, bool traced) override;
  engine::ObserverMemory memory() override;
  void on_event(const engine::Event& event) override;
  std::optional<engine::Fault> explain_hang() override;

  // ---- Set-up, threads and steps (monitor.cpp)

  /// Returns a number that is 0 unless the task must not be taken for a like one.
  int name_task(const void* task, int index);
  void name_client(const void* client, const scenario::Script& script);
  void name_step(const void* instruction, const scenario::Step& step);
  [[nodiscard]] bool uses(Action action) const;
  /// Holds a pointer outside the model's state.
  void keep(void* scripts);
  [[nodiscard]] void* kept() const;

  void driver_begins(bool has_extension);
  void client_begins(const void* client);
  void client_ends();
  /// Returns the activity to go back to.
  Activity enter(Activity activity, const void* task);
  /// A call has returned that promises at least this state.
  void shutdown_returned(Ctl promised);

  // ---- Open clients and their bounds (open_clients.cpp)

  void client_idles();
  [[nodiscard]] bool is_shut_down() const;
  /// Returns the number of a call, from 1, or 0 if the client stops.
  int choose_call(int offered);
  void call_chosen(const Step& step, const void* task);
  bool has_room_for_a_task();
  [[nodiscard]] bool is_at_thread_bound() const;
  [[nodiscard]] const OpenFindings& findings() const { return findings_; }
  /// In the last run that was traced.
  [[nodiscard]] const CallLimits& calls_traced() const { return calls_traced_; }

  // ---- Tasks that are made of kinds (instances.cpp)

  /// The same number for each step of a menu that is about one kind, if any goes back to its task.
  [[nodiscard]] int place_for_latest(const scenario::Script& menu, const Step& step) const;
  /// The `to_come` tasks that are named next get the slots that follow.
  void name_instance(const void* task, const void* kind, int to_come);
  /// These two do nothing for other tasks.
  void hold(const void* task);
  void let_go(const void* task);
  /// Puts its kind in the place of a task.
  [[nodiscard]] Answer by_kind(Answer answer) const;

  // ---- What the scenario expects (expectations.cpp)

  /// `task` is the one that it names, or null.
  StepStart step_begins(const void* instruction, const Step& step, const void* task,
                        bool is_interrupted);
  /// `stating` is the step if it states its result, and otherwise null.
  void step_ends(const Step* stating, StepStart start, Answer answer, bool is_interrupted);
  /// After a search: a note for each setter that was refused, though its step states no result.
  [[nodiscard]] std::vector<std::string> unstated_refusals() const;

  // ---- What calls give (call_properties.cpp)

  [[nodiscard]] bool is_terminated() const;
  void await_returned(bool is_terminated, bool may_time_out);
  void cancel_returned(const void* task, bool may_interrupt, bool cancelled);
  void remove_returned(bool removed);
  /// The one after so many others, if there is one. A purge that begins later must remove it.
  TaskId cancelled_in_queue(std::size_t others);
  void purge_returned(TaskId cancelled);
  /// For each entry of shutdown_now's list.
  void task_returned(TaskId id, TaskId previous);
  void prestart_returned(int started, bool all);
  void declined(TaskId id, bool task_stays);
  void batch_begins(const void* first_task, int count);
  void batch_ends(const void* first_task, const Step& step, Answer answer);
  [[nodiscard]] Answer as_answer(const void* task) const;
  void close_returned(Answer answer);
  void misuse_ends(bool was_refused);
  void probe_claims(bool holds, const char* promise);

  // ---- Setters and getters (setting_properties.cpp). A getter must show what was so at some
  // moment of the call, so each is judged with what `shown_by` gave at its start.

  void setter_begins();
  void setter_ends(const Step& step, Answer answer);
  Answer shown_by_pool(Action getter);
  void pool_showed(Action getter, Answer before, Answer answer);
  Answer shown_by_future(const void* task, Action getter);
  void future_showed(const void* task, Action getter, Answer before, Answer answer);

  // ---- Statistics (statistics_properties.cpp)

  /// `count` runs as a peek, and fills in a Counts.
  void count_with(void (*count)(void* counts), const void* executor);
  void factory_runs();
  void counter_rises(int change);
  void counter_goes();

  // ---- Hooks, handlers and stop tokens (hook_properties.cpp)

  void worker_has_task(TaskId id, bool is_given_its_thread);
  void task_is_vetoed();
  void worker_had_task(TaskId id, bool with_error);
  /// A hook of an extended model has done its work. Returns whether it is to throw.
  bool hook_fails(scenario::Hook hook);
  void factory_gives_null();
  void factory_throws();
  void error_reported(bool has_error);
  void holds_lock(const void* mutex, int change);
  void runs_unlocked(const char* what);
  [[nodiscard]] bool token_must_be_stopped(const void* task) const;
  void token_seen(const void* task, bool must_be_stopped, bool is_stopped);

  // ---- Tasks, futures and interrupts (task_properties.cpp)

  void task_submitted(const void* task);
  void task_identified(TaskId id);
  /// Returns the task that is being rejected.
  const void* handler_begins(TaskId id);
  void handler_ends(const void* task, bool threw, bool kept_task);
  Activity task_begins(const void* task, bool is_interrupted);
  void task_ends(const void* task, Activity outer, bool threw, bool is_interrupted);
  void task_dropped(const void* task);
  void interrupt_seen();
  void interrupts_itself();
  /// Returns the task that the future belongs to.
  const void* future_created();
  void future_changed(const void* task, FutureState to);
  [[nodiscard]] bool is_done(const void* task) const;
  /// `answer` is `unstated` for a wrong value.
  void got(const void* task, bool was_done, Answer answer);

  // ---- Growing, queueing and rejecting (admission_properties.cpp, queue_properties.cpp)

  /// The pool has not accepted the task that this thread is handing over.
  void task_refused();
  /// The queue that the scenario's settings ask for. An extension may yet replace it.
  void queue_made(const void* queue);

  // ---- The end of a run (rest_properties.cpp)

  Rest at_rest();
  void closed();
  void thread_group_goes(const void* group);
  void destroyed();

  // ---- The clock of an extended model (clock.cpp)

  /// Holds what the shim needs to put the events of the clock in order.
  void keep_clock(void* clock);
  [[nodiscard]] void* clock() const;
  /// Lets any time pass that can matter, and returns the tick.
  int clock_read();
  void clock_reaches(int tick);
  void deadline_is_set(int tick);
  [[nodiscard]] bool is_in_a_timed_step();
  void sleeps(Sleeper sleeper);
  /// Returns whether next_sleeper() or rouse_a_step() has named this thread.
  bool wakes();
  /// At rest: the mutex of the threads that wait for time to pass, or null if none rightly does.
  void* time_must_pass();
  /// Under that mutex: first this, and then each condition to notify, until there is none.
  void pass_time();
  void* next_sleeper();
  /// At a rest that is `timed`: the wait that is to end.
  Sleeper rouse_a_step();

  // ---- Timers (timer_properties.cpp)

  void hand_over_begins(const void* task);
  void hand_over_ends(const void* task, bool accepted);
  /// These come before task_begins and task_dropped.
  void run_begins(const void* task);
  void drop_begins(const void* task);
  [[nodiscard]] bool is_on_run(int run);

  // ---- Ordered queues, the block policy and the completion service (companion_properties.cpp)

  void block_begins();
  void block_gives_up();
  Answer took_completed(TaskId id);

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
  void on_thread_end() override;
  void on_setting(Setting which, std::int64_t before) override;
  void on_offer(bool accepted) override;
  void on_size_seen(std::size_t size) override;
  void on_queue_call(const void* queue, QueueCall call, TaskId id) override;

  ThreadNote& self() { return state_.threads[control_->current_thread()]; }
  ThreadContext& context() { return state_.contexts[control_->current_thread()]; }
  [[nodiscard]] int index_of(const void* task) const;
  [[nodiscard]] int task_slots() const {
    return static_cast<int>(is_open_ ? scenario::max_tasks : scenario_.tasks.size());
  }
  [[nodiscard]] bool is_instance(int task) const { return task >= std::ssize(scenario_.tasks); }
  /// A task of the scenario's own is its own kind.
  [[nodiscard]] int kind_of(int task) const {
    return is_instance(task) ? state_.instances.kinds.at(task) : task;
  }
  [[nodiscard]] const TaskTerms& terms_of(int task) const { return terms_.tasks[kind_of(task)]; }
  [[nodiscard]] const void* address_of_task(int task) const;
  [[nodiscard]] std::string name_of(int task) const;
  [[nodiscard]] Ctl ctl() const { return state_.pool.pool.ctl(); }
  [[nodiscard]] const PoolThreadNote& in_pool(int slot) const { return state_.pool.threads[slot]; }
  [[nodiscard]] Phase phase() const { return in_pool(control_->current_thread()).phase; }

  [[nodiscard]] bool is_under_way(Activity activity) const;
  [[nodiscard]] std::string own_step() const;

  [[nodiscard]] int first_of_free_slots(int count) const;
  void count_task();
  void count_worker_thread();
  void count_failed_start();
  void check_time_and_flag(StepStart start, Answer answer, bool is_interrupted);
  void note_refusal(const Step& step);
  void hold_against_never(int task, Fate fate);
  void check_never(bool is_final);
  void check_prestart(int count);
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
  [[nodiscard]] bool is_in_order(std::span<const TaskId> queued) const;
  [[nodiscard]] std::uint32_t queued_tasks();
  [[nodiscard]] bool is_refused_now(const Step& setter);
  [[nodiscard]] bool is_in_force(const Step& setter);
  [[nodiscard]] bool fits_statistics(Action getter, int least, int answer) const;
  Counts look_at_counts(std::string* text = nullptr);
  void check_largest_size();
  [[nodiscard]] std::optional<Complaint> wrong_largest_size(const Counts& counts) const;
  std::optional<Complaint> wrong_statistics();
  [[nodiscard]] std::optional<Complaint> unstopped_token() const;
  void bar_run(int task);
  void settle(int task, Fate fate);
  void settle_unrun(int task);
  [[nodiscard]] std::optional<Fate> fate_when_dropped(int task);
  std::optional<Complaint> complaint_at_rest(Rest rest);
  std::optional<Complaint> find_hang(Rest rest);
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
  const bool is_extended_ = is_extended(scenario_);
  const bool is_open_ = is_open(scenario_);
  const CallLimits* const limits_;
  OpenFindings findings_;
  std::vector<const Step*> setters_;
  support::Region refusals_; // a byte for each of those, which any process of a search may set
  MonitorState state_;

  // Set once in a run, before its first choice.
  /// An extension may call the pool, and wrap or add tasks, unseen.
  bool has_extension_ = false;
  void (*count_)(void*) = nullptr;
  const void* executor_ = nullptr;
  void* kept_ = nullptr;
  void* clock_ = nullptr;
  const void* own_queue_ = nullptr;
  std::array<const void*, scenario::max_tasks> task_addresses_{};

  // For the wording of a traced run, which never backtracks.
  std::vector<std::pair<const void*, const scenario::Script*>> clients_;
  std::vector<std::pair<const void*, const scenario::Step*>> steps_;
  std::array<const scenario::Step*, engine::max_threads> current_steps_{};
  std::array<int, scenario::max_tasks> ordinals_{}; // of an instance; for a kind, that of its last
  CallLimits calls_traced_;
};

} // namespace ctlpool::check
