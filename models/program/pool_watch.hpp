#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "check/pool/pool_observer.hpp"
#include "program/pool_host.hpp"

namespace ctlpool::program {

/// The part of a program's observer that holds its pools to their properties, and serves the calls
/// in pool/abi.hpp. A program with no pool on the model's shim pays nothing for it.
class PoolWatch : public check::PoolObserver {
public:
  static PoolWatch& active() { return static_cast<PoolWatch&>(PoolObserver::active()); }

  void begin_run(engine::Control& control, bool traced) override;
  engine::ObserverMemory memory() override;
  void on_event(const engine::Event& event) override;
  std::optional<engine::Fault> explain_hang() override;

  check::PoolMonitor& free_monitor();
  [[nodiscard]] const void* new_pool() const { return new_ctl_; }
  void require_watched(const check::PoolMonitor& monitor, int core, int max);
  void group_made();
  void pool_ends(check::PoolMonitor& pool);

  void task_identified(TaskId id);
  void task_begins(check::PoolMonitor& pool, TaskId id, Sender pending);
  void task_ends(check::PoolMonitor& pool, bool threw, Sender pending);
  void pools_interrupt_taken();

protected:
  explicit PoolWatch(trace::Tracer& tracer) : PoolObserver(tracer) {}

private:
  [[nodiscard]] std::string task_on(int slot) const override;
  [[nodiscard]] std::vector<std::string> names_of(const std::vector<TaskId>& ids) const override;
  void show_queue() override;
  void on_ctl_made(const void* address) override { new_ctl_ = address; }
  bool is_unwinding() override;

  [[nodiscard]] std::string name_of(TaskId id) const;
  [[nodiscard]] const check::PoolThreadNote& self_in(const check::PoolMonitor& pool) const;

  std::array<check::PoolNotes, most_pools> pool_notes_{}; // pools() has those that a run has used
  const void* new_ctl_ = nullptr; // until its pool is watched, which is in the same step

  // For the wording of a traced run, which never backtracks.
  std::vector<TaskId> task_ids_;
  std::array<std::vector<TaskId>, engine::max_threads> running_;
};

} // namespace ctlpool::program
