// What a scenario says of itself: the results that its steps state, and `never`. A run that goes
// against either breaks `assertions`.

#include <algorithm>
#include <atomic>

#include <fmt/format.h>

#include "check/monitor.hpp"
#include "scenario/parser.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {
namespace {

using scenario::Fate;

/// Stands for every fate that `never` does not name for a task, so that those make one state.
constexpr Fate harmless{scenario::fate_names.size()};

} // namespace

StepStart Monitor::step_begins(const void* instruction, const Step& step, const void* task,
                               bool is_interrupted) {
  end_errand();
  note([&] {
    const Step* const written =
        std::ranges::find(steps_, instruction, &decltype(steps_)::value_type::first)->second;
    current_steps_.at(control_->current_thread()) = written;
    std::string text = spell(*written, scenario_);
    if (task == nullptr) return text;
    return text.replace(text.find(' ') + 1, scenario_.tasks[written->argument].name.size(),
                        name_of(index_of(task)));
  });
  if (traced_) tracer_.note_is_call();

  StepStart start;
  const bool owns_its_flag =
      self().is_client && phase() == Phase::between_tasks && !terms_.clients_may_be_interrupted;
  if (owns_its_flag && (is_interruptible(step.action) || step.action == Action::close))
    start.interrupt = is_interrupted ? StepStart::Flag::set : StepStart::Flag::clear;
  const int ticks = step.action == Action::sleep ? step.numbers[0] : step.within;
  if (ticks == Step::no_time_out) return start;
  start.action = step.action;
  start.time = ticks == 0 ? StepStart::Time::none : StepStart::Time::limited;
  if (ticks > 0) start.due = state_.run.tick + ticks;
  return start;
}

void Monitor::step_ends(const Step* stating, StepStart start, Answer answer, bool is_interrupted) {
  check_time_and_flag(start, answer, is_interrupted);
  if (stating == nullptr) return;
  const auto given = [&] { return spell(answer, stating->action, scenario_); };
  note([&] { return fmt::format("{} gives {}", scenario::name_of(stating->action), given()); });
  require(stating->stated.allows(answer), Property::assertions, [&] {
    const Step* written = stating; // which has lost its names, and begins its instruction
    for (const auto& [instruction, step] : steps_) {
      if (instruction == stating) written = step;
    }
    return fmt::format("`{}` gives {} to {}", spell(*written, scenario_), given(), own_name());
  });
}

void Monitor::note_refusal(const Step& step) {
  note([] { return std::string("the pool refuses that"); });
  const auto found = std::ranges::find(setters_, step, [](const Step* each) { return *each; });
  if (found != setters_.end())
    std::atomic_ref(refusals_.as<bool>()[found - setters_.begin()]).store(true);
}

std::vector<std::string> Monitor::unstated_refusals() const {
  std::vector<std::string> notes;
  for (std::size_t index = 0; index < setters_.size(); ++index) {
    if (refusals_.as<bool>()[index])
      notes.push_back(fmt::format("the pool refuses `{0}` on some schedule, and the script goes "
                                  "on; write `{0} -> ok` or `{0} -> refused` to say which is right",
                                  spell(*setters_[index], scenario_)));
  }
  return notes;
}

void Monitor::hold_against_never(int task, Fate fate) {
  if (!scenario_.expect || scenario_.expect->never.empty()) return;
  const bool is_named = std::ranges::any_of(scenario_.expect->never, [&](const auto& barred) {
    const auto found = barred.find(scenario_.tasks[task].name);
    return found != barred.end() && found->second == fate;
  });
  if (!is_named && scenario_.tasks[task].is_open) return; // the next of its kind may meet any fate
  state_.barred_fates.at(task) = is_named ? fate : harmless;
  if (is_named) check_never(/*is_final=*/false);
}

/// Only the end of a run shows that a task is never handed over.
void Monitor::check_never(bool is_final) {
  if (!scenario_.expect) return;
  for (const scenario::Outcome& barred : scenario_.expect->never) {
    const bool has_come = std::ranges::all_of(barred, [&](const auto& named) {
      const auto task = std::ranges::find(scenario_.tasks, named.first, &scenario::Script::name);
      return state_.barred_fates.at(task - scenario_.tasks.begin()) == named.second &&
             (is_final || named.second != Fate::none);
    });
    require(!has_come, Property::assertions, [&] {
      return fmt::format("{} comes about, which `never` bars", scenario::to_toml(barred));
    });
  }
}

} // namespace ctlpool::check
