// Relacy's race detector on plain memory. The programs are in relacy/memory_cases.cpp.

#include <cppunit/extensions/HelperMacros.h>

#include <initializer_list>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "builder/variant.hpp"
#include "engine/relacy/search.hpp"
#include "run/scenario_run.hpp"
#include "test/expect.hpp"
#include "test/relacy/memory_cases.hpp"
#include "test/shim_runs.hpp"
#include "trace/symbols.hpp"

namespace ctlpool::test {
namespace {

using engine::Doing;
using engine::Exploration;
using engine::FaultKind;
using engine::relacy::Scheduler;

Probe probe;

run::Model compile_cases() {
  const support::Layout layout = support::Layout::of_this_program();
  builder::Recipe recipe = builder::model_recipe({}, engine::EngineKind::relacy_full, layout);
  recipe.units.front().source = "models/test/relacy/memory_cases.cpp";
  return {builder::compile(recipe, layout), "cases"};
}

Exploration explore(std::string_view name, bool faulty, Scheduler scheduler = Scheduler::full) {
  static const run::Model cases = compile_cases();
  MemoryCase test{name, faulty, []() -> engine::Control& { return probe.control(); }};
  return engine::relacy::explore(scheduler, {.main = cases.entry(), .argument = &test}, probe,
                                 {.runs = 100});
}

/// Under each scheduler, the right form of each case passes and the faulty form has that fault.
void expect_told_apart(std::initializer_list<std::string> names,
                       FaultKind kind = FaultKind::data_race) {
  for (const std::string& name : names) {
    for (const Scheduler scheduler : {Scheduler::full, Scheduler::bound, Scheduler::random}) {
      const std::string passed = scheduler == Scheduler::full ? "every schedule" : "as asked";
      CPPUNIT_ASSERT_EQUAL_MESSAGE(name, passed, summary(explore(name, false, scheduler)));
      const Exploration found = explore(name, true, scheduler);
      CPPUNIT_ASSERT_MESSAGE(name + ": " + summary(found),
                             found.fault && found.fault->kind == kind);
      CPPUNIT_ASSERT_EQUAL_MESSAGE(name, std::size_t{2}, found.fault->parties.size());
    }
  }
}

void expect_party(const engine::Party& party, int thread, Doing doing, std::string_view function) {
  CPPUNIT_ASSERT_EQUAL(thread, party.thread);
  CPPUNIT_ASSERT(party.doing == doing);
  const trace::Site site = trace::symbolise(
      party.stack, [](std::string_view file) { return file.ends_with("memory_cases.cpp"); });
  CPPUNIT_ASSERT(site.frames.size() > 1);
  CPPUNIT_ASSERT_EQUAL(std::string(function), site.frames.back().function);
}

class RelacyMemoryTest : public CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, the_shims_operations_order_accesses) {
  expect_told_apart({"lock", "atomic", "spawn", "join", "interrupt"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, a_thread_is_not_ordered_after_one_that_has_ended) {
  expect_told_apart({"successive_threads"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, a_std_atomic_orders_what_its_memory_order_says) {
  expect_told_apart({"std_atomic", "std_compare_exchange", "std_fence"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, an_access_covers_exactly_its_bytes) {
  expect_told_apart({"neighbouring_bytes", "part_of_a_word", "fill", "copy_from", "move_to"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, a_free_is_a_write) {
  expect_told_apart({"free_object", "free_array", "free_aligned"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, an_access_that_follows_a_free_is_a_use_after_free) {
  expect_told_apart({"use_after_free"}, FaultKind::use_after_free);
  const Exploration found = explore("use_after_free", true);
  CPPUNIT_ASSERT(found.fault->parties.front().doing == Doing::frees);
  expect_party(found.fault->parties.back(), 1, Doing::reads, "get");
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, stacks_and_blocks_that_are_used_again_raise_no_alarm) {
  const Exploration found = explore("reused_memory", false);
  CPPUNIT_ASSERT_EQUAL(std::string("every schedule"), summary(found));
  expect_contains(fmt::to_string(fmt::join(found.notes, "\n")), "more than 16 threads");
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, static_data_is_watched) {
  expect_told_apart({"static_data"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, the_standard_librarys_own_counts_order_accesses) {
  expect_told_apart({"shared_pointer", "stop_token", "shared_exception", "dropped_exception"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, the_links_of_a_list_are_watched) {
  expect_told_apart({"list_insert", "list_erase", "list_splice"});
}

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, a_peek_is_no_access) { expect_told_apart({"peek"}); }

CPPUNIT_TEST_FIXTURE(RelacyMemoryTest, a_race_names_both_sides_with_their_call_stacks) {
  const Exploration found = explore("join", true);
  const std::vector<engine::Party>& parties = found.fault.value().parties;
  expect_party(parties.at(0), 1, Doing::reads, "get");
  expect_party(parties.at(1), 0, Doing::writes, "put");
  CPPUNIT_ASSERT(parties[0].events_before.value() < parties[1].events_before.value());
  CPPUNIT_ASSERT_EQUAL(probe.events.size(), *parties[1].events_before);
}

} // namespace
} // namespace ctlpool::test
