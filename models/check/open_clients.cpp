// What open clients choose, and the bounds that cut their runs off.

#include <algorithm>

#include "check/monitor.hpp"

namespace ctlpool::check {
namespace {

// With no bound on threads, the search gives up at so many.
constexpr int most_workers_leaving = 2;
constexpr int most_workers_alive = 5;

} // namespace

void Monitor::client_idles() {
  end_errand();
  context().submitting = -1;
}

bool Monitor::is_shut_down() const { return !is_running(ctl()); }

int Monitor::choose_call(int offered) { return control_->choose(offered + 1); }

void Monitor::call_chosen(const Step& step, const void* task) {
  const CallLimits::Call call{step, task == nullptr ? -1 : index_of(task)};
  if (limits_ != nullptr &&
      (state_.open.calls++ == limits_->count || std::ranges::count(limits_->calls, call) == 0))
    control_->cut_off();
  const auto add = [&] {
    ++calls_traced_.count;
    if (std::ranges::count(calls_traced_.calls, call) == 0) calls_traced_.calls.push_back(call);
  };
  if (traced_) control_->run_as_host(std::cref(add));
}

void Monitor::count_failed_start() {
  const int failed = scenario_.faults.thread_start - state_.run.start_failures_left;
  if (limits_ != nullptr && failed > limits_->failed_starts) control_->cut_off();
  if (traced_) calls_traced_.failed_starts = failed;
}

bool Monitor::has_room_for_a_task() {
  const bool has_room = state_.open.tasks_made != scenario_.bounds.tasks;
  if (!has_room && !control_->is_trying_a_value()) findings_.add_cut(Bound::tasks);
  return has_room;
}

void Monitor::count_task() {
  if (!has_room_for_a_task()) control_->cut_off();
  if (scenario_.bounds.tasks) ++state_.open.tasks_made;
}

bool Monitor::is_at_thread_bound() const {
  return state_.open.workers_alive == scenario_.bounds.threads;
}

void Monitor::count_worker_thread() {
  if (is_at_thread_bound()) {
    findings_.add_cut(Bound::threads);
    control_->cut_off();
  }
  const int alive = ++state_.open.workers_alive;
  if (scenario_.bounds.threads) return;
  // A running pool can replace a worker that has left the count and not yet ended, and again.
  const bool piles_up = is_running(ctl()) && alive - worker_count_of(ctl()) >= most_workers_leaving;
  if (piles_up)
    control_->give_up("workers that are replaced before their threads have ended, of which there "
                      "may be any number; write threads = N in [bounds], and try 2 first");
  if (alive > most_workers_alive)
    control_->give_up("a pool that starts a sixth worker thread, which few searches can cover; "
                      "write threads = N in [bounds], and try 2 first");
}

void Monitor::on_thread_end() {
  end_errand();
  if (is_open_ && !self().is_client) --state_.open.workers_alive;
}

} // namespace ctlpool::check
