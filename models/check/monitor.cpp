#include "check/monitor.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

#include <fmt/format.h>

#include "trace/tracer.hpp"

namespace ctlpool::check {
namespace {

template <class Value>
Value look_up(const std::vector<std::pair<const void*, Value>>& table, const void* key) {
  return std::ranges::find(table, key, &std::pair<const void*, Value>::first)->second;
}

} // namespace

Monitor* Monitor::active_ = nullptr;

Monitor::Monitor(const scenario::Scenario& scenario, trace::Tracer& tracer)
    : scenario_(scenario), tracer_(tracer), terms_(scenario) {
  for (const auto* scripts : {&scenario.clients, &scenario.tasks}) {
    for (const scenario::Script& script : *scripts) {
      for (const scenario::Step& step : script.steps) {
        if (step.action == scenario::Action::cancel ||
            step.action == scenario::Action::cancel_interrupt)
          is_cancellable_.at(step.argument) = true;
        if (step.action == scenario::Action::set_core || step.action == scenario::Action::resize)
          largest_core_ = std::max(largest_core_, step.argument);
      }
    }
  }
  active_ = this;
}

Monitor::~Monitor() { active_ = nullptr; }

void Monitor::begin_run(engine::Control& control, bool traced) {
  control_ = &control;
  traced_ = traced;
  state_ = {};
  state_.pool.start_failures_left = static_cast<std::uint8_t>(scenario_.faults.thread_start);
  task_ids_ = {};
  clients_.clear();
  steps_.clear();
  current_steps_ = {};
  workers_started_ = 0;
  if (traced) tracer_.restart();
}

engine::ObserverMemory Monitor::memory() {
  const std::size_t used = is_extended(scenario_) ? sizeof state_ : offsetof(MonitorState, ids);
  return {.whole = std::as_bytes(std::span(&state_.pool, 1)),
          .threads = std::as_bytes(std::span(state_.threads)),
          .subjects = std::as_bytes(std::span(state_.tasks)),
          .all = std::as_writable_bytes(std::span(&state_, 1)).first(used),
          .is_unfinished = [](std::uint32_t note) {
            return std::bit_cast<TaskNote>(note).is_unfinished();
          }};
}

void Monitor::on_event(const engine::Event& event) {
  tracer_.show_queue(names_of(look_at_pool().queued));
  tracer_.add_event(event);
}

void Monitor::write_note(const std::function<std::string()>& describe) {
  const auto write = [&] {
    tracer_.show_queue(names_of(look_at_pool().queued));
    tracer_.add_note(control_->current_thread(), describe());
  };
  control_->run_as_host(std::cref(write));
}

void Monitor::fail_on(const std::function<std::optional<Complaint>()>& find) {
  std::optional<Complaint> complaint;
  const auto look = [&] { complaint = find(); };
  control_->run_as_host(std::cref(look));
  if (complaint) require(false, complaint->property, [&] { return std::move(complaint->message); });
}

PoolView Monitor::look_at_pool() {
  PoolView view{.pool = pool_};
  if (state_.pool.is_watched) control_->peek(look_, &view);
  return view;
}

std::vector<std::string> Monitor::names_of(const std::vector<TaskId>& ids) const {
  std::vector<std::string> names;
  for (const TaskId id : ids) {
    const auto task =
        static_cast<std::size_t>(std::ranges::find(task_ids_, id) - task_ids_.begin());
    names.push_back(task < scenario_.tasks.size() ? scenario_.tasks[task].name : "?");
  }
  return names;
}

int Monitor::index_of(const void* task) const {
  return static_cast<int>(std::ranges::find(task_addresses_, task) - task_addresses_.begin());
}

std::string Monitor::thread_name(int slot) const {
  return traced_ ? tracer_.name_of(slot) : "a thread";
}

void Monitor::watch_pool(const void* pool, void (*look)(void*)) {
  state_.pool.is_watched = pool != nullptr;
  if (pool == nullptr) return;
  pool_ = pool;
  look_ = look;
  state_.pool.setters_under_way = 1;
  setting_changed(true);
}

void Monitor::name_ctl(const void* address) {
  if (traced_) tracer_.name_ctl(address);
}

void Monitor::name_task(const void* task, int index) {
  task_addresses_.at(index) = task;
  control_->name_subject(index, task);
}

void Monitor::name_client(const void* client, const scenario::Script& script) {
  const auto add = [&] { clients_.emplace_back(client, &script); };
  if (traced_) control_->run_as_host(std::cref(add));
}

void Monitor::name_step(const void* instruction, const scenario::Step& step) {
  const auto add = [&] { steps_.emplace_back(instruction, &step); };
  if (traced_) control_->run_as_host(std::cref(add));
}

void Monitor::keep(void* interpreter) { kept_ = interpreter; }
void* Monitor::kept() const { return kept_; }

void Monitor::thread_begins(Role role, const std::function<std::string()>& name) {
  self() = {.role = role, .bounds = state_.pool.bounds, .is_counted = role == Role::worker};
  context() = {};
  const auto name_it = [&] { tracer_.name_thread(control_->current_thread(), name()); };
  if (traced_) control_->run_as_host(std::cref(name_it));
}

void Monitor::thread_ends() {
  require(!self().is_counted && self().reservations == 0, Property::worker_count, [&] {
    return fmt::format("{} ends, but {} is still in the count", own_name(),
                       self().is_counted ? "it" : "a worker that it reserved and never started");
  });
  self() = {};
}

void Monitor::client_begins(const void* client) {
  const auto name = [&] { return look_up(clients_, client)->name; };
  thread_begins(Role::client, std::cref(name));
}

void Monitor::client_ends() { thread_ends(); }

void Monitor::worker_begins() {
  const auto name = [&] { return fmt::format("worker-{}", ++workers_started_); };
  thread_begins(Role::worker, std::cref(name));
}

void Monitor::worker_ends() { thread_ends(); }

void Monitor::step_begins(const void* instruction) {
  note([&] {
    const scenario::Step* const step = look_up(steps_, instruction);
    current_steps_.at(control_->current_thread()) = step;
    return spell(*step, scenario_);
  });
  if (traced_) tracer_.note_is_call();
}

Monitor::Activity Monitor::enter(Activity activity, const void* task) {
  if (task != nullptr) context().target = static_cast<std::int8_t>(index_of(task));
  self().prestarted = 0;
  return std::exchange(self().activity, activity);
}

} // namespace ctlpool::check
