#include "engine/relacy/search.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <ostream>
#include <random>
#include <string>
#include <type_traits>

#include "engine/budget.hpp"
#include "engine/relacy/run.hpp"

namespace ctlpool::engine::relacy {
namespace {

using FullScheduler = rl::full_search_scheduler<slot_count>;
using BoundScheduler = rl::context_bound_scheduler<slot_count>;
using RandomScheduler = rl::random_scheduler<slot_count>;

/// Relacy's parameters, which are the only thing that it hands to a scheduler.
struct Parameters : rl::test_params {
  std::function<bool(bool exhausted)> stop_after_run;
  std::uint64_t seed = 0;
};

/// One of Relacy's schedulers, which picks among the runner's candidates. Its fairness rule, which
/// drops schedules, is never brought into play.
template <class Base> class Gated : public Base {
public:
  // As "dynamic" threads, all but the first begin each run blocked.
  Gated(rl::test_params& parameters, typename Base::shared_context_t& shared, int /*dynamic*/)
      : Base(parameters, shared, slot_count - 1) {}

  rl::thread_id_t iteration_begin(rl::iteration_t run) {
    this->running_threads.clear();
    if constexpr (is_random) {
      // Relacy seeds its generator with this number, and does badly with one above 32 bits.
      const std::uint64_t seed = parameters().seed;
      std::array<std::uint32_t, 3> drawn{};
      std::seed_seq{seed, seed >> 32U, run}.generate(drawn.begin(), drawn.end());
      run = drawn[0];
      stickiness_ = 1U << (drawn[1] % 5);
      patience_ = 1U << (drawn[2] % 5);
    }
    return Base::iteration_begin(run);
  }

  bool iteration_end() {
    const bool exhausted = Base::iteration_end();
    return parameters().stop_after_run(exhausted);
  }

  rl::thread_id_t schedule(rl::unpark_reason& reason, unsigned /*yield*/) {
    Candidates candidates = Runner::active().candidates();
    if constexpr (is_random) {
      // A switch at every step seldom lets one thread get far ahead, which most races need.
      const rl::thread_id_t current = this->thread_->index_;
      if (contains(candidates.ready, current) && !one_in(stickiness_)) return current;
      if (candidates.ready != 0 && !one_in(patience_)) candidates.sleepers = 0;
    }
    this->timed_thread_count_ = 0;
    for (rl::thread_id_t slot = 0; slot < slot_count; ++slot) {
      auto& thread = this->threads_[slot];
      const bool is_running = thread.state_ == rl::thread_state_running;
      if (contains(candidates.ready, slot) != is_running) {
        if (is_running) this->block_thread(slot, /*yield=*/false);
        else this->unblock_thread(slot);
      }
      if (contains(candidates.sleepers, slot))
        this->timed_threads_[this->timed_thread_count_++] = &thread;
    }
    return Base::schedule(reason, /*yield=*/0);
  }

  // Only slot 0 ever finishes. Relacy would go on to try every order of the idle slots.
  static rl::thread_finish_result thread_finished() { return rl::thread_finish_result_last; }
  static rl::iteration_t iteration_count() { return std::numeric_limits<rl::iteration_t>::max(); }

private:
  static constexpr bool is_random = std::is_same_v<Base, RandomScheduler>;

  static bool contains(Slots slots, int slot) { return ((slots >> slot) & 1U) != 0; }
  bool one_in(unsigned count) { return this->rand(count, rl::sched_type_user) == 0; }
  Parameters& parameters() { return static_cast<Parameters&>(this->params_); }

  unsigned stickiness_ = 1;
  unsigned patience_ = 1;
};

struct Test : rl::test_suite<Test, slot_count> {
  static void thread(unsigned slot) { Runner::active().serve(static_cast<int>(slot)); }
};

class Search {
public:
  Search(Scheduler scheduler, const Program& program, Observer& observer, const Settings& settings)
      : scheduler_(scheduler), settings_(settings), budget_(settings), runner_(program, observer) {}

  Exploration explore() {
    Abandoned end = run_passes();
    while (end.start_over) end = run_passes();
    Exploration result{.states = runs_, .transitions = runner_.steps()};
    result.outcomes.assign(runner_.outcomes().begin(), runner_.outcomes().end());
    if (end.fault) end = confirm(*end.fault);
    result.fault = std::move(end.fault);
    result.limit = std::move(end.limit);
    result.notes.emplace_back(
        "this engine sees no leak of plain memory and no livelock, finds data "
        "races only in the model's own code and on memory from new, stacks "
        "and static data, and never switches threads at a std::atomic");
    if (runner_.reused_a_slot()) {
      result.notes.push_back("some runs started more than " + std::to_string(slot_count) +
                             " threads, and a data race with one that had ended may go unseen");
    }
    if (runner_.withheld_a_time_out() && !result.fault) {
      const std::string budget =
          "the budget of " + std::to_string(most_time_outs) + " time-outs in one run";
      if (scheduler_ != Scheduler::full) result.notes.push_back("some runs used up " + budget);
      else if (!result.limit) result.limit = Limit{budget};
    }
    if (!result.limit && !result.fault) {
      result.coverage =
          scheduler_ == Scheduler::full ? Coverage::every_schedule : Coverage::as_asked;
    }
    return result;
  }

private:
  /// Low bounds cost little and come first, so that a fault is shown with few preemptions.
  Abandoned run_passes() {
    runs_ = 0;
    const int asked = std::max(0, settings_.bound.value_or(default_bound));
    if (scheduler_ == Scheduler::bound) {
      for (bound_ = 0; bound_ < std::min(asked, default_bound + 1); ++bound_) {
        Abandoned end = run_pass();
        if (end.fault || end.start_over || end.limit) return end;
      }
    }
    bound_ = asked;
    return run_pass();
  }

  Abandoned run_pass() {
    bool cut_short = false;
    Abandoned end = simulate({}, [&](bool exhausted) {
      ++runs_;
      if (scheduler_ == Scheduler::random)
        exhausted = runs_ >= settings_.runs.value_or(default_runs);
      cut_short = !exhausted && budget_.spent(runs_);
      return exhausted || cut_short;
    });
    if (end.fault) ++runs_;
    if (cut_short) end.limit = budget_.limit();
    return end;
  }

  Abandoned confirm(const Fault& first) {
    runner_.trace_from_now();
    Abandoned again = simulate(failed_run_, [](bool /*exhausted*/) { return true; });
    if (again.fault && again.fault->kind == first.kind && again.fault->code == first.code)
      return again;
    return {.limit = Limit{"a fault that did not recur when its schedule was run again (" +
                           first.message + ")"}};
  }

  Abandoned simulate(const rl::string& start, std::function<bool(bool)> stop_after_run) {
    std::ostream silence(nullptr);
    Parameters parameters;
    parameters.output_stream = parameters.progress_stream = &silence;
    parameters.iteration_count = std::numeric_limits<rl::iteration_t>::max();
    parameters.execution_depth_limit = std::numeric_limits<unsigned>::max(); // we keep our own
    parameters.context_bound = static_cast<unsigned>(bound_);
    parameters.initial_state = start;
    parameters.seed = settings_.seed;
    parameters.stop_after_run = std::move(stop_after_run);
    rl::ostringstream state;
    const rl::test_result_e result = run_test(parameters, state);
    failed_run_ = state.str();
    if (result == rl::test_result_success || result == rl::test_result_user_assert_failed)
      return runner_.take_abandoned();
    return {Fault{.kind = FaultKind::crash,
                  .message = std::string("Relacy reports ") + rl::test_result_str(result)}};
  }

  rl::test_result_e run_test(Parameters& parameters, std::ostream& state) const {
    const OwnExceptions own; // a run may be abandoned inside a handler
    if (scheduler_ == Scheduler::random)
      return rl::run_test<Test, Gated<RandomScheduler>>(parameters, state, false);
    if (scheduler_ == Scheduler::bound) {
      parameters.search_type = rl::sched_bound;
      return rl::run_test<Test, Gated<BoundScheduler>>(parameters, state, false);
    }
    parameters.search_type = rl::sched_full;
    return rl::run_test<Test, Gated<FullScheduler>>(parameters, state, false);
  }

  Scheduler scheduler_;
  const Settings& settings_;
  Budget budget_;
  Runner runner_;
  int bound_ = 0;
  std::uint64_t runs_ = 0;
  rl::string failed_run_; // the scheduler's state, from which Relacy repeats that run
};

} // namespace

Exploration explore(Scheduler scheduler, const Program& program, Observer& observer,
                    const Settings& settings) {
  return Search(scheduler, program, observer, settings).explore();
}

} // namespace ctlpool::engine::relacy
