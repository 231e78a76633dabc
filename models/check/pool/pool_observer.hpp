#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "check/pool/ctl_edges.hpp"
#include "check/pool/pool_monitor.hpp"
#include "engine/engine.hpp"

namespace ctlpool::trace {
class Tracer;
} // namespace ctlpool::trace

namespace ctlpool::check {

/// An observer of runs that have pools in them: of a scenario or of a program. It has a monitor for
/// each pool, and gives those their way to a verdict and into the trace.
class PoolObserver : public engine::Observer {
public:
  static constexpr std::size_t most_pools = 64; // alive at one time

  ~PoolObserver() override;

  static PoolObserver& active() { return *active_; }
  [[nodiscard]] const CtlEdges& ctl_edges() const { return ctl_edges_; }
  [[nodiscard]] std::span<PoolMonitor> pools() { return pools_; }

  void begin_run(engine::Control& control, bool traced) override;

protected:
  explicit PoolObserver(trace::Tracer& tracer);

  /// Gives each of the notes a monitor. A later call may name more of the same array.
  void keep_notes_in(std::span<PoolNotes> notes);
  /// Adds those notes to the state. The caller sees to it that `memory.all` contains them.
  void add_pools_to(engine::ObserverMemory& memory) const;

  [[nodiscard]] std::string thread_name(int slot) const;
  [[nodiscard]] std::string own_name() const { return thread_name(control_->current_thread()); }
  void name_own_thread(const std::function<std::string()>& name);

  // Both take a function that makes the text, since that is slow and allocates.
  template <class Describe> void require(bool holds, Property property, const Describe& describe) {
    if (!holds && !control_->has_a_pool_lagged()) [[unlikely]]
      control_->fail(static_cast<int>(property), std::cref(describe));
  }
  template <class Describe> void note(const Describe& describe) {
    if (traced_) [[unlikely]]
      write_note(std::cref(describe));
  }
  void fail_on(const std::function<std::optional<Complaint>()>& find);
  static std::optional<engine::Fault> fault_for(std::optional<Complaint> complaint);

  trace::Tracer& tracer_;
  engine::Control* control_ = nullptr;
  bool traced_ = false;

private:
  friend class PoolMonitor;

  /// What a message calls the task that this worker runs, and these queued tasks.
  [[nodiscard]] virtual std::string task_on(int slot) const = 0;
  [[nodiscard]] virtual std::vector<std::string> names_of(const std::vector<TaskId>& ids) const = 0;
  [[nodiscard]] std::string own_task() const { return task_on(control_->current_thread()); }
  /// Tells the tracer what is queued.
  virtual void show_queue() = 0;

  // These come in one step with what the calling thread has done.
  virtual void on_ctl_made(const void* /*address*/) {}
  virtual void on_worker_begin() {}
  virtual void on_ctl_read(Ctl /*value*/) {}
  virtual void on_shutdown() {}
  virtual void on_count_rise(Ctl /*to*/) {}
  virtual bool lets_thread_start() { return true; }
  virtual void on_rollback() {}
  virtual void on_worker_leave(bool /*was_killed*/) {}
  virtual void on_thread_end() {}
  virtual void on_setting(Setting /*which*/, std::int64_t /*before*/) {}
  virtual void on_offer(bool /*accepted*/) {}
  virtual void on_size_seen(std::size_t /*size*/) {}
  virtual void on_queue_call(const void* /*queue*/, QueueCall /*call*/, TaskId /*id*/) {}
  /// Whether pthread_exit, or what a user's queue has thrown, has taken the worker out of its loop.
  virtual bool is_unwinding() { return false; }

  void write_note(const std::function<std::string()>& describe);

  static PoolObserver* active_;

  std::span<PoolNotes> notes_;
  std::vector<PoolMonitor> pools_;
  CtlEdges ctl_edges_;
  int workers_named_ = 0; // on a traced run, which never backtracks
  bool is_looking_ = false;
  // While a watch begins: the pool, and how many of its settings have been found.
  PoolFacts* surveyed_ = nullptr;
  std::size_t settings_found_ = 0;
};

} // namespace ctlpool::check
