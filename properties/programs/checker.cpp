#include "properties/programs/checker.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "builder/compile.hpp"
#include "engine/cached/cached.hpp"
#include "program/observer.hpp"
#include "properties/programs/harness/hooks.h"
#include "support/digest.hpp"
#include "support/system.hpp"

namespace ctlpool::oracle {
namespace {

namespace fs = std::filesystem;

/// Serves harness/hooks.h, and leaves the rest to the observer of users' programs.
class Recorder final : public engine::Observer {
public:
  Recorder(int index, engine::Observer& inner, int head_start)
      : index(index), inner_(inner), head_start_(head_start) {
    active = this;
  }

  void begin_run(engine::Control& control, bool /*traced*/) override {
    this->control = &control;
    inner_.begin_run(control, false);
    if (head_start_ > 0 && !is_worker()) wait_for_worker();
  }

  void record(int place, int value) {
    control->record(place, 1 + (static_cast<unsigned>(value) & 7U));
    if (head_start_ > 0 && is_worker() && --head_start_ == 0) raise(SIGSTOP);
  }

  static inline Recorder* active = nullptr;
  int index;
  engine::Control* control = nullptr;
  std::array<const void*, 1 + most_first_threads> tickets{};

private:
  [[nodiscard]] bool is_worker() const { return getpid() != first_process_; }

  /// So small a search would be over before a worker had begun. This lets the worker get ahead,
  /// up to where it stops itself or to its end, and then both go on.
  static void wait_for_worker() {
    siginfo_t worker{};
    if (waitid(P_ALL, 0, &worker, WEXITED | WSTOPPED | WNOWAIT) == 0 &&
        worker.si_code == CLD_STOPPED)
      kill(worker.si_pid, SIGCONT);
  }

  engine::Observer& inner_;
  int head_start_;
  pid_t first_process_ = getpid();
};

} // namespace

fs::path build(const std::string& source, Route route, const support::Layout& layout) {
  layout.create_cache();
  const std::string name = support::Digest().add(source).hex();
  const fs::path file = layout.cache / (name + (route == Route::user ? ".c" : ".cpp"));
  if (!fs::exists(file)) support::write_atomically(file, source);
  if (route == Route::user) // in the interpreter no allocation fails
    return program::build({.folder = layout.cache,
                           .sources = {file.filename()},
                           .flags = {"-w"},
                           .allocation_failures = support::AllocationFailures::never},
                          layout);
  const std::string flags = "models/check/modules/cached.flags";
  return builder::compile({.name = "the generated models",
                           .folder = layout.source(),
                           .units = {{file, {"-std=c++20", "-w", "-g0", "-Imodels", "@" + flags}}},
                           .with_pass = true,
                           .other_inputs = {flags}},
                          layout);
}

Checker::Checker(const fs::path& module, Route route)
    : route_(route),
      entry_(support::load_module(module, route == Route::user ? "ctlpool_program_main"
                                                               : "ctlpool_model_main")) {}

engine::Exploration Checker::check(int index, const Program& program, Way way,
                                   const Split& split) const {
  const program::Spec spec{.folder = ".",
                           .sources = {"generated"},
                           .spurious_wakeups =
                               program.spurious_wakeups.value_or(engine::Program::unlimited)};
  trace::Tracer tracer(false, {});
  program::ProgramObserver users_observer(spec, tracer);
  const engine::Program model{.main = entry_,
                              .spurious_wakeups = spec.spurious_wakeups,
                              .time_outs_are_progress = program.time_outs_are_progress};
  Recorder recorder(index, users_observer, way == Way::workers ? split.head_start : 0);
  // A second search could make up for a fault that the reductions of the first have lost.
  engine::Settings settings{.time_limit_seconds = 60, .has_side_searches = false};
  if (way == Way::workers) {
    settings.jobs = 2;
    settings.steps_before_workers = split.steps_alone;
  }
  if (way == Way::memo || (way == Way::workers && index % 2 == 1)) settings.states_before_memo = 0;
  settings.audits_memo = way == Way::audit;
  return engine::cached::explore(route_ == Route::user ? users_observer.program(entry_) : model,
                                 recorder, settings);
}

} // namespace ctlpool::oracle

using ctlpool::oracle::Recorder;

extern "C" {

int ctlpool_oracle_program() { return Recorder::active->index; }

void ctlpool_oracle_name(int place, const void* ticket) {
  Recorder::active->tickets.at(place) = ticket;
  Recorder::active->control->name_subject(place, ticket);
}

void ctlpool_oracle_report(const void* ticket, int value) {
  const auto& tickets = Recorder::active->tickets;
  ctlpool_oracle_record(static_cast<int>(std::ranges::find(tickets, ticket) - tickets.begin()),
                        value);
}

void ctlpool_oracle_record(int place, int value) { Recorder::active->record(place, value); }

void ctlpool_oracle_fail() noexcept {
  Recorder::active->control->fail(static_cast<int>(ctlpool::run::Property::assertions),
                                  [] { return "a check fails"; });
}
}
