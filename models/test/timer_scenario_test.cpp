#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

class TimerScenarioTest : public CppUnit::TestFixture {
public:
  void setUp() override {
    here_.write("stuck.toml", "[pool]\ncore = 1\nqueue = 'delay'\n[clients]\n"
                              "A = ['schedule_with_fixed_delay p 2 1', 'get p', 'wait never']\n"
                              "[tasks]\np = ['throw_on_run 2']\n");
  }

protected:
  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(TimerScenarioTest, a_saved_schedule_replays_in_the_users_words) {
  here_.expect("ctlpool check stuck.toml --save-schedule stuck.schedule", 1, "no-deadlock");
  const Ran ran = here_.run("ctlpool replay stuck.schedule");
  CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, 1, ran.exit_code);
  for (const char* const row : {"schedule_with_fixed_delay p 2 1", "the clock reaches", "take p",
                                "p ends run 1", "p throws", "A waits forever in `wait never`"})
    expect_contains(ran.out, row);
}

CPPUNIT_TEST_FIXTURE(TimerScenarioTest, conform_says_that_a_port_cannot_run_it) {
  const Ran ran = here_.run("ctlpool conform stuck.toml -- true");
  CPPUNIT_ASSERT_EQUAL(2, ran.exit_code);
  expect_contains(ran.err, "stuck.toml: the port protocol has no timers");
}

} // namespace
} // namespace ctlpool::test
