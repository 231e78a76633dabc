// The cached engine on small programs with known answers. Each aims at one of its reductions.

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "builder/compile.hpp"
#include "ctlpool/native_shim.hpp"
#include "engine/cached/cached.hpp"
#include "engine/cached/search/full_search.hpp"
#include "engine/cached/state/state_table.hpp"
#include "engine/notes.hpp"
#include "executor/test/shim_contract.hpp"
#include "run/scenario_run.hpp"
#include "test/cached/cases.hpp"
#include "test/expect.hpp"
#include "test/shim_runs.hpp"

namespace ctlpool::test {
namespace {

using engine::Exploration;
using engine::FaultKind;

Probe probe;
std::array<const void*, 2> subjects;

const run::Model& cases() {
  static const support::Layout layout = support::Layout::of_this_program();
  const std::string flags = "@models/check/modules/cached.flags";
  static const run::Model model(
      builder::compile({.name = "the cached engine's test programs",
                        .folder = layout.home.parent_path(),
                        .units = {{"models/test/cached/cases.cpp",
                                   {"-std=c++20", "-Iexecutor/include", "-Imodels", "-I.", flags}}},
                        .with_pass = true},
                       layout),
      "cases");
  return model;
}

/// Has a note on each thread, which says whether that is inside.
class Doorkeeper final : public engine::Observer {
public:
  void begin_run(engine::Control& control, bool traced) override {
    probe.begin_run(control, traced);
    notes = {};
  }
  engine::ObserverMemory memory() override {
    return {.threads = {notes.bytes()}, .all = std::as_writable_bytes(std::span(&notes, 1))};
  }

  engine::ThreadNotes<std::int64_t> notes;
  bool counts_in_secret = false;
} doorkeeper;

std::string verdict_of(const Exploration& found) {
  if (found.fault) return fmt::format("a fault of kind {}", static_cast<int>(found.fault->kind));
  return fmt::format("{} {}", summary(found),
                     std::set(found.outcomes.begin(), found.outcomes.end()));
}

/// These programs are too small to get a memo, so each is also searched with one, and audited.
Exploration explore(std::string name, int spurious_wakeups = 0, bool time_outs_are_progress = false,
                    engine::Observer& observer = probe) {
  const engine::Program program{.main = cases().entry(),
                                .argument = name.data(),
                                .spurious_wakeups = spurious_wakeups,
                                .time_outs_are_progress = time_outs_are_progress};
  const Exploration audited = engine::cached::explore(program, observer, {.audits_memo = true});
  const Exploration memoised =
      engine::cached::explore(program, observer, {.states_before_memo = 0});
  const Exploration found = engine::cached::explore(program, observer, {});
  CPPUNIT_ASSERT_EQUAL_MESSAGE(name, verdict_of(found), verdict_of(audited));
  CPPUNIT_ASSERT_EQUAL_MESSAGE(name, verdict_of(found), verdict_of(memoised));
  return found;
}

/// The first two subjects of each outcome, as "10 21".
std::string outcomes_of(const std::string& name, engine::Observer& observer = probe) {
  const Exploration found = explore(name, 0, false, observer);
  CPPUNIT_ASSERT_EQUAL(std::string("every schedule"), summary(found));
  std::vector<std::string> outcomes;
  for (const engine::Outcome& outcome : found.outcomes)
    outcomes.push_back(fmt::format("{}{}", outcome[0], outcome[1]));
  std::ranges::sort(outcomes);
  return fmt::format("{}", fmt::join(outcomes, " "));
}

engine::Fault expect_fault(const std::string& name, FaultKind kind) {
  const Exploration found = explore(name);
  CPPUNIT_ASSERT_MESSAGE(name + ": " + summary(found), found.fault && found.fault->kind == kind);
  return *found.fault;
}

class CachedEngineTest : public CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(CachedEngineTest, keeps_the_shim_contract) {
  for (const Clause& clause : ShimContract<NativeShim>::clauses) {
    const std::string name(clause.name);
    for (const int spurious_wakeups : {0, 2})
      CPPUNIT_ASSERT_EQUAL_MESSAGE(name, std::string("every schedule"),
                                   summary(explore(name, spurious_wakeups, true)));
  }
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, finds_every_outcome) {
  CPPUNIT_ASSERT_EQUAL(std::string("10 20 30"), outcomes_of("lost_update"));
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, finds_a_race_behind_a_known_state) {
  const engine::Fault race = expect_fault("race_behind_a_known_state", FaultKind::data_race);
  CPPUNIT_ASSERT_EQUAL(std::size_t{2}, race.parties.size());
  CPPUNIT_ASSERT(race.parties[0].doing == engine::Doing::writes);
  CPPUNIT_ASSERT(race.parties[1].doing == engine::Doing::reads);
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, memoises_no_step_of_a_thread_that_is_alone) {
  expect_fault("race_in_a_step_first_taken_alone", FaultKind::data_race);
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, judges_races_by_byte_and_by_lock) {
  CPPUNIT_ASSERT_EQUAL(std::string("00"), outcomes_of("neighbours_under_different_locks"));
  expect_fault("one_byte_under_different_locks", FaultKind::data_race);
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, merged_steps_hide_no_fault) {
  expect_fault("use_after_unlock", FaultKind::use_after_free);
  expect_fault("unlock_after_a_free", FaultKind::use_after_free);
  expect_fault("opposite_lock_orders", FaultKind::deadlock);
  expect_fault("notify_without_the_lock", FaultKind::deadlock);
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, tells_a_spin_from_a_trap) {
  CPPUNIT_ASSERT_EQUAL(std::string("00"), outcomes_of("spin_until_released"));
  expect_fault("spin_on_a_missed_pulse", FaultKind::livelock);
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, follows_like_subjects_round_a_cycle) {
  CPPUNIT_ASSERT_EQUAL(std::string("01 10"), outcomes_of("like_subjects_take_turns"));
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, keeps_a_counter_once_it_is_read) {
  CPPUNIT_ASSERT_EQUAL(std::string("10 20 30"), outcomes_of("counter_that_is_read_at_last"));
  CPPUNIT_ASSERT_EQUAL(std::string("10 20"), outcomes_of("sum_that_is_held_across_a_step"));
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, early_loads_hide_nothing) {
  CPPUNIT_ASSERT_EQUAL(std::string("10 20"), outcomes_of("value_that_comes_late"));
  expect_fault("settled_load_after_a_free", FaultKind::use_after_free);
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, each_thread_catches_its_own_exception) {
  CPPUNIT_ASSERT_EQUAL(std::string("23 32"), outcomes_of("exceptions"));
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, finds_a_leak_on_one_schedule) {
  expect_fault("leak_on_one_schedule", FaultKind::leak);
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, has_a_limit_on_threads) {
  CPPUNIT_ASSERT_EQUAL(std::string("00"), outcomes_of("ten_threads"));
  expect_contains(summary(explore("forty_threads")), "cut short by the limit of 31 threads");
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, follows_no_path_once_another_process_has_learned) {
  namespace cached = engine::cached;
  constexpr auto unshared = support::Sharing::this_process;
  std::string name = "lost_update";
  const engine::Program program{.main = cases().entry(), .argument = name.data()};
  cached::Assumptions assumptions(unshared);
  cached::Stepper stepper(program, probe, assumptions);
  cached::StateTable table(std::size_t{16} << 20U, unshared);
  cached::OutcomeSets sets(std::size_t{16} << 20U, unshared);
  cached::StateSpace space(stepper, std::size_t{1} << 20U, false);
  space.set_splitting(true);
  cached::FullSearch search(space, table, sets);
  for (std::uint64_t version = UINT64_MAX; version != assumptions.version();) {
    version = assumptions.version();
    table.clear();
    search.restart();
    const cached::Pause pause = search.run(100'000);
    CPPUNIT_ASSERT(pause == cached::Pause::finished || version != assumptions.version());
  }
  table.clear();
  search.restart();
  assumptions.refute(cached::Assumption::locks_are_never_tried);
  CPPUNIT_ASSERT(search.run(100'000) == cached::Pause::out_of_steps);
  CPPUNIT_ASSERT_EQUAL(std::uint64_t{0}, table.size());
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, a_memoised_step_rests_on_the_notes_that_it_reads) {
  CPPUNIT_ASSERT_EQUAL(std::string("10 20 30"), outcomes_of("count_those_inside", doorkeeper));
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, the_audit_notices_a_step_that_reads_outside_its_key) {
  doorkeeper.counts_in_secret = true;
  CPPUNIT_ASSERT_THROW(explore("count_those_inside", 0, false, doorkeeper), std::logic_error);
  doorkeeper.counts_in_secret = false;
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, like_blocks_that_two_threads_hold_keep_their_subjects) {
  CPPUNIT_ASSERT_EQUAL(std::string("11 12 21 22"), outcomes_of("like_blocks_held_in_pairs"));
}

CPPUNIT_TEST_FIXTURE(CachedEngineTest, the_table_keeps_its_entries_as_it_grows) {
  constexpr std::uint64_t count = 300'000;
  const auto key = [](std::uint64_t index) { return index * 0x9e3779b97f4a7c15; };
  engine::cached::StateTable table(std::size_t{16} << 20U, support::Sharing::this_process);
  for (std::uint32_t index = 1; index <= count; ++index) table.put(key(index), index);
  std::uint64_t right = 0;
  for (std::uint64_t index = 1; index <= 2 * count; ++index)
    right += table.find(key(index)).value_or(0) == (index <= count ? index : 0) ? 1 : 0;
  CPPUNIT_ASSERT_EQUAL(2 * count, right);
  CPPUNIT_ASSERT_EQUAL(count, table.size());
  table.clear();
  CPPUNIT_ASSERT(!table.find(key(count)));
}

} // namespace

void expect(bool holds) { probe.expect(holds, "an expectation failed"); }
void record(int subject, int value) { probe.record(subject, value); }
void record_for(const void* object, int value) { record(object == subjects[0] ? 0 : 1, value); }
void set_inside(bool is_inside) {
  doorkeeper.notes[probe.control().current_thread()] = is_inside ? 1 : 0;
}
int count_inside() {
  std::optional<engine::UnreportedUses> secret;
  if (doorkeeper.counts_in_secret) secret.emplace();
  return static_cast<int>(std::reduce(doorkeeper.notes.begin(), doorkeeper.notes.end()));
}
void name_subject(int subject, const void* object) {
  subjects.at(subject) = object;
  probe.control().name_subject(subject, object);
}

} // namespace ctlpool::test
