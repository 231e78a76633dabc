#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "check/pool/notes.hpp"
#include "ctlpool/task.hpp"
#include "scenario/property.hpp"

namespace ctlpool::check {

class PoolObserver;
using scenario::Property;

/// The pool as its public getters show it.
struct PoolView {
  const void* pool = nullptr;
  int core = 0;
  int max = 0;
  bool core_may_time_out = false;
  std::vector<TaskId> queued{};
  std::size_t room = 0; // in the queue
  bool queue_is_corrupt = false;
  // Only a scenario's extended model fills these in.
  bool continues_periodic = false;
  bool executes_delayed = false;
};

/// A call of a queue, by how it has ended. A take is a poll, unless it was interrupted.
enum class QueueCall : std::uint8_t {
  offer,
  refusal,
  poll,
  removal,
  miss,
  part_of_removal, // by remove_if
  end_of_removal,
};

struct Complaint {
  Property property;
  std::string message;
};

/// The properties of one pool that need no scenario. It learns what happens from the shim and from
/// the pool's hooks and getters, and never from inside the executor. Its methods are called by the
/// thread concerned, one at a time.
class PoolMonitor {
public:
  PoolMonitor(PoolObserver& observer, PoolNotes& notes) : observer_(observer), notes_(notes) {}

  /// The monitor of the watched pool that this address lies in, or null.
  static PoolMonitor* at(const void* address);

  /// The monitor of the watched pool whose queue this is. Null also during a look.
  static PoolMonitor* of_queue(const void* queue);

  [[nodiscard]] bool has_library_queue() const { return notes_.facts.has_library_queue; }
  [[nodiscard]] Ctl ctl() const { return notes_.pool.ctl(); }
  [[nodiscard]] const PoolThreadNote& thread(int slot) const { return notes_.threads[slot]; }
  [[nodiscard]] std::int64_t setting(Setting which) const {
    return notes_.facts.settings[static_cast<std::size_t>(which)];
  }
  /// It allocates, so it is for host code. The view of a pool that is not watched is empty.
  [[nodiscard]] PoolView look() const;

  // ---- The watch, threads and settings (pool_monitor.cpp)

  /// A pool is being constructed.
  static void ctl_made(const void* address);
  /// Nothing may have used the pool yet. Both functions run as peeks: `read_settings` loads each
  /// Setting of the pool once and in order, and `look` fills in a PoolView.
  void watch(const void* pool, std::size_t size, void (*read_settings)(void* pool),
             void (*look)(void* view));
  void watch_queue(const void* queue, bool is_the_librarys);
  void end_watch();
  [[nodiscard]] bool is_watched() const { return notes_.pool.is_watched; }
  [[nodiscard]] std::size_t number() const { return notes_.facts.number; }
  [[nodiscard]] bool holds(const void* address) const;

  /// A thread that is no worker begins. A bystander only ever closes the pool.
  void outsider_begins(bool is_bystander);
  void worker_begins();
  void thread_ends();
  /// Whether a watch is beginning, and wants to hear of the next load.
  static bool looks_for_settings();
  static void setting_found(const void* address, std::int64_t value);
  /// An atomic inside the pool has been stored.
  void atomic_stored(const void* address, std::int64_t value);
  void offer_ends(bool accepted);
  void queue_called(QueueCall call, TaskId id);

  // ---- ctl and the worker count (count_properties.cpp)

  void ctl_read(Ctl value);
  void ctl_changed(Ctl to);
  /// Returns false to make the start fail.
  bool thread_starts();
  void thread_start_failed();
  /// A call has returned that promises at least this state.
  void shutdown_returned(Ctl promised);
  void terminated_hook_runs();

  // ---- Hooks and interrupts (worker_properties.cpp)

  void before_execute_runs();
  void after_execute_runs(bool with_error);
  void hook_throws();
  /// These span the task's own code, between the two hooks.
  void task_begins();
  void task_ends();
  /// `was_cancelled` says that the cancel of a future may have sent it.
  void interrupt_seen(bool was_cancelled);
  void interrupts_itself();
  /// The thread runs users' code that is no task: the terminated hook, or what wraps a worker.
  void runs_outside_tasks(bool is_interrupted);

  // ---- Idle workers, and those that leave (size_properties.cpp)

  void take_begins(std::int64_t timeout_nanos);
  static void taker_waits();
  void take_ends(bool timed_out);
  void size_seen(std::size_t size);

  // ---- When no thread can go on (rest_properties.cpp). These are for host code.

  /// Of the properties that are broken, the one that says most.
  [[nodiscard]] std::optional<Complaint> complaint_at_rest() const;
  [[nodiscard]] std::optional<Complaint> stranded_tasks() const;
  [[nodiscard]] std::optional<Complaint> surplus_workers() const;

private:
  /// How low time-outs may take the count, and how high increments.
  struct Bounds {
    std::int64_t floor;
    std::int64_t ceiling;
  };

  PoolThreadNote& self();
  [[nodiscard]] std::optional<Setting> setting_at(const void* address) const;
  void setting_stored(Setting which, std::int64_t value);
  [[nodiscard]] Bounds bounds() const;
  /// The loosest that the thread can have read.
  [[nodiscard]] Bounds bounds_for(const PoolThreadNote& thread) const;
  void count_rises(Ctl to);
  void count_falls(Ctl to);
  void weigh_own_place(Ctl seen);
  void follow_setting(Setting which, std::int64_t before);
  void follow_run_state();
  void worker_leaves(Ctl to);
  void require_alive();
  void require_replacement();
  /// The idle workers that the keep-alive time will not wake.
  [[nodiscard]] std::int64_t lingering() const;
  [[nodiscard]] std::string describe_lingering() const;
  [[nodiscard]] std::optional<Complaint> uninterrupted_task() const;
  [[nodiscard]] std::optional<Complaint> stalled_termination() const;

  PoolObserver& observer_;
  PoolNotes& notes_;
};

} // namespace ctlpool::check
