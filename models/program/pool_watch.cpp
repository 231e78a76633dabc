#include "program/pool_watch.hpp"

#include <cxxabi.h>

#include <algorithm>

#include <fmt/format.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "engine/cached/abi/program_abi.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::program {
namespace {

using check::Complaint;
using check::Phase;
using check::PoolMonitor;
using check::Property;
using check::Setting;

[[noreturn]] void give_up_on_the_pool() {
  ctlpool_reach_limit("a pool whose members the model's shim does not recognise; check it with "
                      "--shim native");
}

/// If a thread is stuck in the program's own factory or terminated hook, the pool is not to blame
/// for a hang.
bool is_held_up(const PoolMonitor& pool) {
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    if (pool.thread(slot).reservations > 0) return true;
  }
  return run_state_of(pool.ctl()) == Ctl::tidying;
}

} // namespace

void PoolWatch::begin_run(engine::Control& control, bool traced) {
  PoolObserver::begin_run(control, traced);
  tracer_.find_calls();
  new_ctl_ = nullptr;
  task_ids_.clear();
  running_ = {};
}

engine::ObserverMemory PoolWatch::memory() {
  engine::ObserverMemory memory{
      .all = std::as_writable_bytes(std::span(pool_notes_).first(pools().size()))};
  add_pools_to(memory);
  return memory;
}

void PoolWatch::on_event(const engine::Event& event) {
  show_queue();
  tracer_.add_event(event);
}

std::optional<engine::Fault> PoolWatch::explain_hang() {
  if (control_->has_a_pool_lagged()) return std::nullopt;
  for (const PoolMonitor& pool : pools()) {
    if (!pool.is_watched() || is_held_up(pool) || pool.look().queue_is_corrupt) continue;
    std::optional<Complaint> complaint = pool.complaint_at_rest();
    if (!complaint) continue;
    if (traced_) tracer_.show_pool(pool.number());
    return fault_for(std::move(complaint));
  }
  return std::nullopt;
}

PoolMonitor& PoolWatch::free_monitor() {
  const auto found = std::ranges::find_if_not(pools(), &PoolMonitor::is_watched);
  if (found != pools().end()) return *found;
  if (pools().size() == most_pools)
    ctlpool_reach_limit("the limit of 64 pools at once on the model's shim; see --shim");
  keep_notes_in(std::span(pool_notes_).first(pools().size() + 1));
  control_->memory_has_grown();
  return pools().back();
}

void PoolWatch::require_watched(const PoolMonitor& monitor, int core, int max) {
  if (std::exchange(new_ctl_, nullptr) == nullptr || monitor.setting(Setting::core) != core ||
      monitor.setting(Setting::max) != max)
    give_up_on_the_pool();
}

void PoolWatch::group_made() {
  if (new_ctl_ != nullptr) give_up_on_the_pool();
}

// Nobody can run or take back what is still in the queue.
void PoolWatch::pool_ends(PoolMonitor& pool) {
  std::optional<Complaint> complaint;
  const auto look = [&] {
    if (pool.ctl() == Ctl::terminated && !pool.look().queue_is_corrupt)
      complaint = pool.stranded_tasks();
  };
  control_->run_as_host(std::cref(look));
  if (complaint) {
    ctlpool_sched_excuse_stop(); // short of memory, shutdown_now keeps the tasks
    note([] { return std::string("the pool is destroyed"); });
    require(false, complaint->property, [&] { return std::move(complaint->message); });
  }
  pool.end_watch();
}

const check::PoolThreadNote& PoolWatch::self_in(const PoolMonitor& pool) const {
  return pool.thread(control_->current_thread());
}

void PoolWatch::task_identified(TaskId id) {
  const auto add = [&] {
    task_ids_.push_back(id);
    tracer_.add_task(control_->current_thread(), name_of(id));
  };
  if (traced_) control_->run_as_host(std::cref(add));
}

void PoolWatch::task_begins(PoolMonitor& pool, TaskId id, Sender pending) {
  const auto add = [&] { running_.at(control_->current_thread()).push_back(id); };
  if (traced_) control_->run_as_host(std::cref(add));
  note([&] { return name_of(id) + " starts"; });
  pool.before_execute_runs();
  pool.task_begins();
  if (!self_in(pool).is_worker) return;
  // The worker has just cleared its flag, and no future has it for a runner yet.
  require(pending != Sender::cancel || pool.ctl() >= Ctl::stop, Property::interrupts, [&] {
    return name_of(id) + " starts with an interrupt that was meant for a cancelled task";
  });
  if (pending == Sender::pool) pools_interrupt_taken();
}

void PoolWatch::task_ends(PoolMonitor& pool, bool threw, Sender pending) {
  if (self_in(pool).phase != Phase::in_task) return;
  if (pending == Sender::pool) pools_interrupt_taken();
  note([&] { return task_on(control_->current_thread()) + (threw ? " throws" : " returns"); });
  if (traced_) tracer_.note_ends_task();
  pool.task_ends();
  if (traced_) running_.at(control_->current_thread()).pop_back();
}

// A thread that stands in for a worker of any pool may be interrupted by that pool.
void PoolWatch::pools_interrupt_taken() {
  const auto stands_in = [this](const PoolMonitor& pool) { return self_in(pool).reservations > 0; };
  if (std::ranges::any_of(pools(), stands_in)) return;
  for (PoolMonitor& pool : pools()) {
    if (self_in(pool).is_worker && self_in(pool).phase == Phase::in_task && pool.ctl() < Ctl::stop)
      pool.interrupt_seen(/*was_cancelled=*/false);
  }
}

bool PoolWatch::is_unwinding() { return abi::__cxa_current_exception_type() != nullptr; }

std::string PoolWatch::name_of(TaskId id) const {
  const auto found = std::ranges::find(task_ids_, id);
  return found == task_ids_.end() ? "a task"
                                  : fmt::format("task-{}", found - task_ids_.begin() + 1);
}

std::string PoolWatch::task_on(int slot) const {
  return name_of(running_.at(slot).empty() ? TaskId::none : running_.at(slot).back());
}

std::vector<std::string> PoolWatch::names_of(const std::vector<TaskId>& ids) const {
  std::vector<std::string> names;
  for (const TaskId id : ids) names.push_back(id == TaskId::none ? "?" : name_of(id));
  return names;
}

void PoolWatch::show_queue() {
  for (const PoolMonitor& pool : pools()) {
    if (!pool.is_watched()) continue;
    if (const check::PoolView view = pool.look(); !view.queue_is_corrupt)
      tracer_.show_queue(names_of(view.queued), pool.number());
  }
}

} // namespace ctlpool::program

using ctlpool::check::PoolMonitor;
using ctlpool::program::PoolWatch;
using ctlpool::program::Sender;

extern "C" {

PoolMonitor* ctlpool_free_monitor() noexcept { return &PoolWatch::active().free_monitor(); }
void* ctlpool_new_pool() noexcept { return const_cast<void*>(PoolWatch::active().new_pool()); }
void ctlpool_require_watched(const PoolMonitor* monitor, int core, int max) noexcept {
  PoolWatch::active().require_watched(*monitor, core, max);
}
void ctlpool_group_made() noexcept { PoolWatch::active().group_made(); }
void ctlpool_sched_pool_ends(const void* member) noexcept {
  if (PoolMonitor* const pool = PoolMonitor::at(member)) PoolWatch::active().pool_ends(*pool);
}
void ctlpool_task_identified(ctlpool::TaskId id) noexcept {
  PoolWatch::active().task_identified(id);
}
void ctlpool_task_begins(PoolMonitor* monitor, ctlpool::TaskId id, Sender pending) noexcept {
  PoolWatch::active().task_begins(*monitor, id, pending);
}
void ctlpool_task_ends(PoolMonitor* monitor, bool threw, Sender pending) noexcept {
  PoolWatch::active().task_ends(*monitor, threw, pending);
}
void ctlpool_pools_interrupt_taken() noexcept { PoolWatch::active().pools_interrupt_taken(); }
}
