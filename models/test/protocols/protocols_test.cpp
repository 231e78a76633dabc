// Built twice. On the executor's headers every schedule of each protocol must pass; on a copy with
// seeded.patch, the same program must catch each bug that is named beside it.

#include <cppunit/TestCase.h>
#include <cppunit/TestSuite.h>
#include <cppunit/extensions/HelperMacros.h>

#include <iostream>
#include <string>
#include <vector>

#include "test/protocols/seeded.hpp"

#include "engine/relacy/search.hpp"
#include "test/protocols/protocols.hpp"
#include "test/protocols/queue_pairs.hpp"

namespace ctlpool::test::protocols {
namespace {

/// `name` switches it on in seeded.patch. A "blind" change of an atomic has no compare-and-set, and
/// a "ghost" is a waiter that is still counted after it has left.
struct Bug {
  std::string name;
  std::string caught_as;
};

struct Protocol {
  std::string name;
  void (*body)();
  std::vector<Bug> bugs;
};

std::vector<Protocol> all_protocols() {
  const std::string hang = "every thread that is left waits forever";
  const std::string not_terminated = "the pool did not terminate exactly once";
  const std::string no_order = "no order of the two calls explains their results";
  const Bug silent_offer{"silent offer", "a taker slept on a task"};
  return {
      {"ctl: two reservations",
       two_reservations,
       {{"blind increment", "the count is not the one reservation"}}},
      {"ctl: a reservation against shutdown",
       reservation_against_shutdown,
       {{"blind advance", not_terminated}}},
      {"ctl: shutdown against shutdown_now",
       shutdown_against_shutdown_now,
       {{"blind tidying", not_terminated}}},
      {"worker: an idle interrupt against a task",
       idle_interrupt_against_task,
       {{"split try_lock", "a running task was interrupted"}}},
      {"worker: a stop against the start",
       stop_against_start,
       {{"starts unlocked", "a worker was interrupted before it started"}}},
      {"native lock: three threads",
       three_lockers,
       {{"relaxed lock", "two writes race"}, {"relaxed unlock", "two writes race"}}},
      {"native counter: two writers and a reader",
       relaxed_counter,
       {{"relaxed unlock", "a count was lost"}}},
      {"parker: an interrupt against a wait", interrupt_against_wait, {{"blind sleep", hang}}},
      {"parker: an interrupt against a notification",
       interrupt_against_notify,
       {{"blind raise", "the interrupt was lost"},
        {"interrupt first", "a notification was used up and not reported"}}},
      {"parker: a notification against a time-out",
       notify_against_time_out,
       {{"stale release", "a wake-up was left for a later wait"}}},
      {"array queue: all pairs",
       array_queue_pairs,
       {{"early capacity check", no_order}, silent_offer}},
      {"linked queue: all pairs", linked_queue_pairs, {{"split poll", no_order}, silent_offer}},
      {"synchronous queue: all pairs",
       synchronous_queue_pairs,
       {{"ghost taker", "an accepted task reached no taker"}}},
      {"future: run against cancel against get",
       run_against_cancel_against_get,
       {{"late interrupt", "a cancel interrupted the next task"},
        {"silent cancel", hang},
        {"blind completion", "cancel and get disagree"}}},
  };
}

class ProtocolTest : public CppUnit::TestCase {
public:
  explicit ProtocolTest(Protocol protocol)
      : CppUnit::TestCase(protocol.name), protocol_(std::move(protocol)) {}

  static CppUnit::Test* suite() {
    auto* const suite = new CppUnit::TestSuite("ProtocolTest");
    for (const Protocol& protocol : all_protocols()) suite->addTest(new ProtocolTest(protocol));
    return suite;
  }

  void runTest() override {
    if (HAS_SEEDED_BUGS) {
      CPPUNIT_ASSERT_MESSAGE("no bug shows that it can fail", !protocol_.bugs.empty());
      for (const Bug& bug : protocol_.bugs) {
        seeded_bug = bug.name;
        CPPUNIT_ASSERT_EQUAL_MESSAGE(bug.name, "fault: " + bug.caught_as, summary(explore()));
      }
    } else {
      const engine::Exploration found = explore();
      std::cout << protocol_.name << ": " << found.states << " schedules\n";
      CPPUNIT_ASSERT_EQUAL(std::string("every schedule"), summary(found));
      CPPUNIT_ASSERT_MESSAGE("its threads never interleave", found.states > 1);
    }
  }

private:
  engine::Exploration explore() {
    engine::Program program = program_of(protocol_.body);
    program.time_outs_are_progress = true; // each protocol checks its own wake-ups
    return engine::relacy::explore(engine::relacy::Scheduler::full, program, probe,
                                   {.time_limit_seconds = 300});
  }

  Protocol protocol_;
};

CPPUNIT_TEST_SUITE_REGISTRATION(ProtocolTest);

} // namespace
} // namespace ctlpool::test::protocols
