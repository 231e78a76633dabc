#include "check/monitor.hpp"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

#include <fmt/format.h>

#include "trace/tracer.hpp"

namespace ctlpool::check {
namespace {

std::vector<const scenario::Step*> setters_of(const scenario::Scenario& scenario) {
  std::vector<const scenario::Step*> setters;
  find_step(scenario, [&](const scenario::Step& step) {
    if (scenario::form_of(step.action).answers.has(scenario::Answer::refused) && !step.stated)
      setters.push_back(&step);
    return false;
  });
  return setters;
}

} // namespace

Monitor::Monitor(const scenario::Scenario& scenario, trace::Tracer& tracer,
                 const CallLimits* limits)
    : PoolObserver(tracer), scenario_(scenario), terms_(scenario), limits_(limits),
      setters_(setters_of(scenario)),
      refusals_(setters_.size() + 1, support::Sharing::with_children) {
  keep_notes_in({&state_.pool, 1});
}

Monitor& Monitor::active() { return static_cast<Monitor&>(PoolObserver::active()); }

PoolMonitor& Monitor::pool() { return pools().front(); }

void Monitor::begin_run(engine::Control& control, bool traced) {
  PoolObserver::begin_run(control, traced);
  state_ = {};
  state_.run.start_failures_left = static_cast<std::uint8_t>(scenario_.faults.thread_start);
  std::ranges::copy(scenario_.faults.throws, state_.run.throws_left.begin());
  clients_.clear();
  steps_.clear();
  current_steps_ = {};
  ordinals_ = {};
  if (traced) calls_traced_ = {};
}

engine::ObserverMemory Monitor::memory() {
  std::size_t used = offsetof(MonitorState, ids) + scenario_.tasks.size() * sizeof(TaskId);
  if (is_open_) used = offsetof(MonitorState, sleepers);
  if (is_extended_) used = sizeof state_;
  engine::ObserverMemory memory{.whole = {std::as_bytes(std::span(&state_.run, 1))},
                                .threads = {state_.threads.bytes()},
                                .subjects = state_.tasks.bytes(),
                                .all = std::as_writable_bytes(std::span(&state_, 1)).first(used),
                                .is_unfinished = [](std::uint32_t note) {
                                  return std::bit_cast<TaskNote>(note).is_unfinished();
                                }};
  if (scenario_.expect && !scenario_.expect->never.empty())
    memory.whole.push_back(std::as_bytes(std::span(state_.barred_fates)));
  if (is_open_) memory.whole.push_back(std::as_bytes(std::span(&state_.open, 1)));
  memory.has_outcomes = !is_open_;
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
    const int task = task_with(id);
    names.push_back(task >= 0 ? name_of(task) : "?");
  }
  return names;
}

int Monitor::index_of(const void* task) const {
  const auto place_in = [task](const auto& addresses) {
    return static_cast<int>(std::ranges::find(addresses, task) - addresses.begin());
  };
  const int index = place_in(task_addresses_);
  return is_open_ && is_instance(index) ? place_in(state_.instances.addresses) : index;
}

int Monitor::task_with(TaskId id) const {
  const auto* const found = std::ranges::find(state_.ids, id);
  if (id == TaskId::none || found == state_.ids.end()) return -1;
  return static_cast<int>(found - state_.ids.begin());
}

int Monitor::name_task(const void* task, int index) {
  task_addresses_.at(index) = task;
  control_->name_subject(index, task);
  // With no outcomes to be renamed along with the tasks, a fate is known only by its task's name.
  return terms_.tasks.at(index).is_expected || is_open_ ? index + 1 : 0;
}

void Monitor::name_client(const void* client, const scenario::Script& script) {
  const auto add = [&] { clients_.emplace_back(client, &script); };
  if (traced_) control_->run_as_host(std::cref(add));
}

void Monitor::name_step(const void* instruction, const scenario::Step& step) {
  const auto add = [&] { steps_.emplace_back(instruction, &step); };
  if (traced_) control_->run_as_host(std::cref(add));
}

bool Monitor::uses(Action action) const { return scenario::uses(scenario_, action); }

void Monitor::keep(void* scripts) { kept_ = scripts; }
void* Monitor::kept() const { return kept_; }

void Monitor::driver_begins(bool has_extension) {
  has_extension_ = has_extension;
  pool().outsider_begins(/*is_bystander=*/true);
}

void Monitor::client_begins(const void* client) {
  self() = {.is_client = true};
  context() = {};
  pool().outsider_begins(/*is_bystander=*/false);
  const auto name = [&] {
    return std::ranges::find(clients_, client, &decltype(clients_)::value_type::first)
        ->second->name;
  };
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
  check_largest_size();
  const bool fails = state_.run.start_failures_left > 0 && control_->choose(2) == 1;
  if (fails) --state_.run.start_failures_left;
  else if (self().activity == Activity::prestarting) count_prestart();
  state_.run.lacked_a_thread |= fails;
  if (is_open_ && fails) count_failed_start();
  else if (is_open_) count_worker_thread();
  return !fails;
}

void Monitor::shutdown_returned(Ctl promised) {
  pool().shutdown_returned(promised);
  if (promised != Ctl::shutdown || !is_extended_ ||
      scenario_.pool.queue == scenario::QueueKind::delay)
    return;
  require(self().ran_on_shutdown, Property::hooks, [&] {
    return fmt::format("{} returns from shutdown, and has not run on_shutdown", own_name());
  });
  self().ran_on_shutdown = false;
}

bool Monitor::is_under_way(Activity activity) const {
  return std::ranges::count(state_.threads, activity, &ThreadNote::activity) > 0;
}

Monitor::Activity Monitor::enter(Activity activity, const void* task) {
  if (task != nullptr) context().target = static_cast<std::int8_t>(index_of(task));
  self().deeds = 0;
  self().saw_no_room = false;
  return std::exchange(self().activity, activity);
}

} // namespace ctlpool::check
