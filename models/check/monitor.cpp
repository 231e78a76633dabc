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

Monitor::Monitor(const scenario::Scenario& scenario, trace::Tracer& tracer)
    : PoolObserver(tracer), scenario_(scenario), terms_(scenario) {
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
  keep_notes_in({&state_.pool, 1});
}

Monitor& Monitor::active() { return static_cast<Monitor&>(PoolObserver::active()); }

PoolMonitor& Monitor::pool() { return pools().front(); }

void Monitor::begin_run(engine::Control& control, bool traced) {
  PoolObserver::begin_run(control, traced);
  state_ = {};
  state_.run.start_failures_left = static_cast<std::uint8_t>(scenario_.faults.thread_start);
  task_ids_ = {};
  clients_.clear();
  steps_.clear();
  current_steps_ = {};
}

engine::ObserverMemory Monitor::memory() {
  const std::size_t used = is_extended(scenario_) ? sizeof state_ : offsetof(MonitorState, ids);
  engine::ObserverMemory memory{.whole = {std::as_bytes(std::span(&state_.run, 1))},
                                .threads = {std::as_bytes(std::span(state_.threads))},
                                .subjects = std::as_bytes(std::span(state_.tasks)),
                                .all = std::as_writable_bytes(std::span(&state_, 1)).first(used),
                                .is_unfinished = [](std::uint32_t note) {
                                  return std::bit_cast<TaskNote>(note).is_unfinished();
                                }};
  add_pools_to(memory);
  return memory;
}

void Monitor::on_event(const engine::Event& event) {
  show_queue();
  tracer_.add_event(event);
}

void Monitor::show_queue() { tracer_.show_queue(names_of(pool().look().queued)); }

std::string Monitor::task_on(int slot) const { return name_of(state_.contexts[slot].running); }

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

void Monitor::driver_begins() { pool().outsider_begins(/*is_bystander=*/true); }

void Monitor::client_begins(const void* client) {
  self() = {.is_client = true};
  context() = {};
  pool().outsider_begins(/*is_bystander=*/false);
  const auto name = [&] { return look_up(clients_, client)->name; };
  name_own_thread(std::cref(name));
}

void Monitor::client_ends() {
  pool().thread_ends();
  self() = {};
}

void Monitor::on_worker_begin() {
  self() = {};
  context() = {};
}

bool Monitor::lets_thread_start() {
  judge_start();
  const bool fails = state_.run.start_failures_left > 0 && control_->choose(2) == 1;
  if (fails) --state_.run.start_failures_left;
  else if (self().activity == Activity::prestarting) count_prestart();
  return !fails;
}

// Workers may leave as fast as they start, so the count alone does not make the call return.
void Monitor::count_prestart() {
  require(++self().prestarted <= largest_core_, Property::worker_count, [&] {
    return fmt::format("{} starts {} workers in one prestart_all, for a core of {}", own_name(),
                       self().prestarted, largest_core_);
  });
}

void Monitor::setting_refused() {
  note([] { return std::string("the pool refuses that setting"); });
}

void Monitor::shutdown_returned(Ctl promised) { pool().shutdown_returned(promised); }

void Monitor::step_begins(const void* instruction) {
  end_errand();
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
