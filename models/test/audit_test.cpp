// The cached engine's reductions, checked on the real executor and on programs.

#include <array>
#include <set>
#include <string>

#include "builder/compile.hpp"
#include "builder/variant.hpp"
#include "check/monitor.hpp"
#include "engine/cached/cached.hpp"
#include "program/observer.hpp"
#include "run/scenario_run.hpp"
#include "scenario/parser.hpp"
#include "support/system.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using engine::cached::Audit;
using engine::cached::Identity;
using run::EngineKind;

const support::Layout& layout() {
  static const support::Layout found = support::Layout::of_this_program();
  return found;
}

run::Model model_of(const std::string& variant) {
  return {
      builder::build_model(builder::find_variant(variant, layout()), EngineKind::cached, layout()),
      variant};
}

scenario::Scenario scenario_at(const std::string& path) {
  return scenario::load(layout().source() / "models" / (path + ".toml"));
}

/// One scenario on one model, ready for either search.
class Audited {
public:
  Audited(const std::string& name, const run::Model& model)
      : scenario_(scenario_at("suite/" + name)), program_(run::program_for(scenario_, model)) {}

  Audit audit(Identity identity) { return engine::cached::audit(program_, monitor_, identity); }
  std::set<engine::Outcome> outcomes() {
    const auto found = engine::cached::explore(program_, monitor_, {}).outcomes;
    return {found.begin(), found.end()};
  }

private:
  scenario::Scenario scenario_;
  engine::Program program_;
  trace::Tracer tracer_ = run::tracer_for(EngineKind::cached);
  check::Monitor monitor_{scenario_, tracer_};
};

/// Between them: like clients, like workers, time-outs, exceptions, futures, faults and setters.
constexpr auto audited =
    std::to_array({"s2", "s3", "stranded", "queue-array-last-place", "queue-sync-shutdown",
                   "time-out-last-worker", "throw-replaces-worker", "future-cancel-twice",
                   "fault-second-submitter", "set-max-up", "spurious-future",
                   "mixed-discard-oldest-two-clients"});

class AuditTest : public CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(AuditTest, finer_states_give_the_same_paths_and_outcomes) {
  const run::Model model = model_of("reference");
  std::set<Identity> told_more_apart;
  for (const std::string name : audited) {
    Audited scenario(name, model);
    const Audit renamed = scenario.audit(Identity::renamed);
    const std::set<engine::Outcome> outcomes = scenario.outcomes();
    for (const Identity finer : {Identity::by_address, Identity::with_history}) {
      const Audit audit = scenario.audit(finer);
      if (audit.states > scenario.audit(Identity::with_outcomes).states)
        told_more_apart.insert(finer);
      CPPUNIT_ASSERT_EQUAL_MESSAGE(name, audit.paths, renamed.paths);
      CPPUNIT_ASSERT_MESSAGE(name, audit.outcomes == outcomes);
    }
  }
  // A mode that tells no more states apart would agree about anything.
  CPPUNIT_ASSERT(told_more_apart.contains(Identity::by_address));
  CPPUNIT_ASSERT(told_more_apart.contains(Identity::with_history));
}

CPPUNIT_TEST_FIXTURE(AuditTest, finer_states_give_the_same_paths_in_programs) {
  std::set<Identity> told_more_apart;
  for (const std::string name : {"locked_count", "recursive_lock", "reader_and_writer",
                                 "waits_with_a_predicate", "atomic_wait", "latch_and_barrier",
                                 "call_once_after_a_throw", "future_carries_an_exception"}) {
    // Paths cannot be counted through the cycle that unlimited spurious wake-ups make.
    const program::Spec spec{.folder = layout().source() / "models/test/programs",
                             .sources = {"waiting.cpp"},
                             .arguments = {name},
                             .spurious_wakeups = 1};
    trace::Tracer tracer = run::tracer_for(EngineKind::cached);
    program::ProgramObserver observer(spec, tracer);
    const engine::Program program = observer.program(
        support::load_module(program::build(spec, layout()), "ctlpool_program_main"));
    const Audit renamed = engine::cached::audit(program, observer, Identity::renamed);
    CPPUNIT_ASSERT_MESSAGE(name, renamed.paths > 1);
    for (const Identity finer : {Identity::by_address, Identity::with_history}) {
      const Audit audit = engine::cached::audit(program, observer, finer);
      if (audit.states > renamed.states) told_more_apart.insert(finer);
      CPPUNIT_ASSERT_EQUAL_MESSAGE(name, audit.paths, renamed.paths);
    }
  }
  CPPUNIT_ASSERT(told_more_apart.contains(Identity::by_address));
  CPPUNIT_ASSERT(told_more_apart.contains(Identity::with_history));
}

CPPUNIT_TEST_FIXTURE(AuditTest, unmerged_steps_give_the_same_outcomes) {
  const run::Model model = model_of("reference");
  for (const std::string name : audited) {
    Audited scenario(name, model);
    CPPUNIT_ASSERT_MESSAGE(name,
                           scenario.audit(Identity::unmerged).outcomes == scenario.outcomes());
  }
}

CPPUNIT_TEST_FIXTURE(AuditTest, a_broken_pass_gives_other_paths) {
  const std::string pass = (layout().home / "broken-pass/pass.so").string();
  const run::Model broken(
      builder::compile({.name = "a model with a broken pass",
                        .folder = layout().source(),
                        .units = {{"models/check/modules/cached.cpp",
                                   {"-std=c++20", "-Iexecutor/include", "-Imodels",
                                    "@models/check/modules/cached.flags", "-fplugin=" + pass,
                                    "-fpass-plugin=" + pass, "-mllvm",
                                    "-ctlpool-runtime=" + layout().runtime().string()}}},
                        .other_inputs = {pass}},
                       layout()),
      "broken");
  Audited scenario("s3", broken);
  CPPUNIT_ASSERT(scenario.audit(Identity::renamed).paths !=
                 scenario.audit(Identity::with_history).paths);
}

CPPUNIT_TEST_FIXTURE(AuditTest, two_processes_give_the_same_result) {
  const run::Model model = model_of("reference");
  const scenario::Scenario s4 = scenario_at("suite/s4");
  const run::Result alone = run::check_scenario(s4, model, EngineKind::cached, {.jobs = 1});
  const run::Result together = run::check_scenario(s4, model, EngineKind::cached, {.jobs = 2});
  CPPUNIT_ASSERT(together.verdict == run::Verdict::verified);
  CPPUNIT_ASSERT(together.outcomes == alone.outcomes);
  CPPUNIT_ASSERT(together.ctl_transitions == alone.ctl_transitions);
  CPPUNIT_ASSERT(together.transitions < alone.transitions);
}

CPPUNIT_TEST_FIXTURE(AuditTest, a_shallow_bug_in_a_large_scenario_is_found_early) {
  const run::Result result = run::check_scenario(scenario_at("bench/stranded-large"),
                                                 model_of("jdk"), EngineKind::cached, {});
  CPPUNIT_ASSERT(result.violation && result.violation->property == run::Property::no_stranded_task);
  CPPUNIT_ASSERT_LESS(std::uint64_t{400'000}, result.states);
}

} // namespace
} // namespace ctlpool::test
