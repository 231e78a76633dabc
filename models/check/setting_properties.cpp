// call-results, for the pool's setters and for the getters of the pool and of futures.

#include <algorithm>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {
namespace {

using scenario::Action;
using scenario::Answer;
using scenario::KeepAlive;
using scenario::number;
using scenario::Step;
using scenario::yes_if;

/// Whether the JDK refuses it whatever the other settings are.
bool is_always_refused(const Step& setter) {
  const int value = setter.argument;
  switch (setter.action) {
  case Action::set_core: return value < 0;
  case Action::set_max: return value <= 0;
  case Action::resize: return value < 0 || setter.numbers[0] <= 0 || value > setter.numbers[0];
  case Action::set_keep_alive: return value == static_cast<int>(KeepAlive::negative);
  case Action::set_policy: return value == static_cast<int>(scenario::Handler::empty);
  case Action::set_factory: return value == static_cast<int>(scenario::Factory::empty);
  default: return false;
  }
}

bool depends_on_other_settings(const Step& setter) {
  return changes_a_setting(setter.action) && setter.action != Action::resize;
}

constexpr auto run_states =
    std::to_array({Ctl::running, Ctl::shutdown, Ctl::stop, Ctl::tidying, Ctl::terminated});

bool reads_the_run_state(Action getter) { return getter <= Action::is_terminated; }
bool reads_a_setting(Action getter) {
  return getter >= Action::core_pool_size && getter <= Action::keep_alive_time;
}

Answer shown_in(Ctl state, Action getter) {
  if (getter == Action::is_shutdown) return yes_if(state >= Ctl::shutdown);
  if (getter == Action::is_stopped) return yes_if(state >= Ctl::stop);
  if (getter == Action::is_terminated) return yes_if(state == Ctl::terminated);
  return yes_if(state >= Ctl::shutdown && state < Ctl::terminated);
}

} // namespace

void Monitor::setter_begins() {
  state_.run.setters_overlap |= state_.run.setters_under_way++ > 0;
  for (ThreadNote& thread : state_.threads) // the core size that they go by may change
    thread.saw_no_room |= thread.activity == Activity::prestarting;
}

bool Monitor::is_refused_now(const Step& setter) {
  const auto now = [this](Setting which) { return pool().setting(which); };
  const int value = setter.argument;
  switch (setter.action) {
  case Action::set_core: return value > now(Setting::max);
  case Action::set_max: return value < now(Setting::core);
  case Action::core_timeout: return value != 0 && now(Setting::keep_alive) <= 0;
  case Action::set_keep_alive:
    return value == static_cast<int>(KeepAlive::zero) && now(Setting::core_may_time_out) != 0;
  default: return false;
  }
}

bool Monitor::is_in_force(const Step& setter) {
  const auto now = [this](Setting which) { return pool().setting(which); };
  const int value = setter.argument;
  switch (setter.action) {
  case Action::set_core: return now(Setting::core) == value;
  case Action::set_max: return now(Setting::max) == value;
  case Action::resize: return now(Setting::core) == value && now(Setting::max) == setter.numbers[0];
  case Action::core_timeout: return now(Setting::core_may_time_out) == value;
  case Action::set_keep_alive:
    return static_cast<int>(kind_of_keep_alive(now(Setting::keep_alive))) == value;
  default: return true;
  }
}

/// No setter changes what its own refusal depends on, so that can be judged at its end.
void Monitor::setter_ends(const Step& step, Answer answer) {
  const bool was_alone = !state_.run.setters_overlap && !has_extension_;
  if (--state_.run.setters_under_way == 0) state_.run.setters_overlap = false;
  const bool is_refused = answer == Answer::refused;
  if (is_refused) note_refusal(step);
  const auto demand = [&](bool holds, const char* fault) {
    require(holds, Property::call_results, [&] {
      return fmt::format("`{}` of {} {}", spell(step, scenario_), own_name(), fault);
    });
  };
  const bool is_invalid = is_always_refused(step);
  if (was_alone || is_invalid || !depends_on_other_settings(step))
    demand(is_refused == (is_invalid || is_refused_now(step)),
           is_refused ? "is refused, though it is valid" : "is accepted, though it is not valid");
  if (was_alone && changes_a_setting(step.action))
    demand(is_in_force(step) != is_refused,
           is_refused ? "is refused, and yet takes effect" : "returns, and has not taken effect");
}

/// For a statistic, the least that it may show from now on.
Answer Monitor::shown_by_pool(Action getter) {
  if (reads_the_run_state(getter))
    return number(std::ranges::find(run_states, run_state_of(ctl())) - run_states.begin());
  switch (getter) {
  case Action::core_pool_size: return number(pool().setting(Setting::core));
  case Action::maximum_pool_size: return number(pool().setting(Setting::max));
  case Action::allows_core_thread_time_out:
    return yes_if(pool().setting(Setting::core_may_time_out) != 0);
  case Action::keep_alive_time:
    return number(kind_of_keep_alive(pool().setting(Setting::keep_alive)));
  case Action::largest_pool_size: return number(state_.tally.least_largest);
  case Action::completed_task_count:
  case Action::task_count: return number(state_.tally.tasks_begun - state_.run.uncounted_tasks);
  default: return number(0);
  }
}

void Monitor::pool_showed(Action getter, Answer before, Answer answer) {
  const auto given = [&] { return spell(answer, getter, scenario_); };
  bool fits = false;
  if (reads_the_run_state(getter)) {
    for (const Ctl state : std::span(run_states).subspan(static_cast<std::size_t>(before)))
      fits |= state <= ctl() && shown_in(state, getter) == answer;
  } else if (reads_a_setting(getter)) {
    // Two setters can make a value come and go within one call.
    const bool is_quiet = terms_.setters < 2 && !has_extension_;
    fits = answer == before || answer == shown_by_pool(getter) || !is_quiet;
  } else if (reads_a_timer_policy(getter)) {
    const PolicyValues values = getter == Action::continues_periodic ? terms_.continue_periodic
                                : getter == Action::executes_delayed ? terms_.execute_delayed
                                                                     : terms_.remove_on_cancel;
    fits = answer == Answer::yes ? values.can_be_on : values.can_be_off;
  } else {
    fits = has_extension_ ||
           fits_statistics(getter, static_cast<int>(before), static_cast<int>(answer));
  }
  require(fits, Property::call_results, [&] {
    return fmt::format("{} gives {}, which was not so at any moment of the call", own_step(),
                       given());
  });
}

Answer Monitor::shown_by_future(const void* task, Action getter) {
  const int index = index_of(task);
  const TaskNote& note = state_.tasks[index];
  const bool repeats = terms_of(index).period > 0;
  if (getter == Action::is_done) return yes_if(is_done(task));
  if (getter == Action::is_cancelled) return yes_if(note.future >= Promise::abandoned);
  if (getter == Action::is_periodic) return yes_if(repeats);
  return note.has_time && !repeats ? number(std::max<int>(note.ticks_left, 0)) : Answer::unstated;
}

/// Each of these only ever moves one way.
void Monitor::future_showed(const void* task, Action getter, Answer before, Answer answer) {
  const Answer now = shown_by_future(task, getter);
  if (before == Answer::unstated || now == Answer::unstated) return;
  require(answer >= std::min(before, now) && answer <= std::max(before, now),
          Property::call_results, [&] {
            return fmt::format("{} gives {}, which was not so at any moment of the call",
                               own_step(), spell(answer, getter, scenario_));
          });
}

} // namespace ctlpool::check
