#include "properties/protocol/protocol.hpp"

#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using namespace conformance;

const std::string numbers = R"("state":"running","workers":1,"active":0,"largest":2,"completed":3)";

/// An answer in which `fields` override the usual ones.
std::string answer(const std::string& fields) {
  return "{" + numbers + R"(,"queue":[],"done":[],"events":[],"paused":{},)" + fields + "}";
}

template <class Decode> std::string refusal(Decode decode, const std::string& line) {
  try {
    decode(line);
  } catch (const ProtocolError& error) {
    return error.what();
  }
  return "it was accepted";
}

struct ProtocolTest : CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(ProtocolTest, reads_an_answer_however_it_is_laid_out) {
  const Rest expected{.state = "running", .workers = 1, .largest = 2, .completed = 3};
  CPPUNIT_ASSERT(decode_rest("\xEF\xBB\xBF " + answer(R"( "own" : [1])") + " \r") == expected);
}

CPPUNIT_TEST_FIXTURE(ProtocolTest, sorts_events_and_keeps_the_queue_in_order) {
  const Rest rest = decode_rest(answer(R"("events":["b","a"],"done":["d","c"],"queue":["f","e"])"));
  CPPUNIT_ASSERT((rest.events == Names{"a", "b"} && rest.done == Names{"c", "d"}));
  CPPUNIT_ASSERT((rest.queue == Names{"f", "e"}));
}

CPPUNIT_TEST_FIXTURE(ProtocolTest, names_the_field_that_is_wrong) {
  expect_contains(refusal(decode_rest, "{" + numbers + "}"), R"("queue" is missing)");
  for (const std::string number : {"-1", "1.5", "\"1\"", "4294967297", "null"})
    expect_contains(refusal(decode_rest, answer("\"active\":" + number)), R"("active" must be)");
  expect_contains(refusal(decode_rest, answer(R"("events":[1])")), "a list of strings");
  expect_contains(refusal(decode_rest, answer(R"("paused":{"\u001b":1})")),
                  R"("paused.'?'" must be a string)");
  expect_contains(refusal(decode_rest, answer(R"("state":"stop")")),
                  "running terminating terminated, not 'stop'");
  expect_contains(refusal(decode_rest, "[]"), "not a JSON object");
  expect_contains(refusal(decode_rest, answer("\"own\":\"\xFF\"")), "not JSON");
}

CPPUNIT_TEST_FIXTURE(ProtocolTest, refuses_long_and_deep_lines) {
  expect_contains(refusal(decode_rest, std::string(max_line_bytes + 1, '[')), "longer than");
  const std::string deep = std::string(500'000, '[') + std::string(500'000, ']');
  expect_contains(refusal(decode_rest, answer("\"queue\":" + deep)), "a list of strings");
}

CPPUNIT_TEST_FIXTURE(ProtocolTest, refuses_another_version) {
  expect_contains(refusal(decode_greeting, R"({"version":2})"), "version 1 of the protocol, not 2");
}

CPPUNIT_TEST_FIXTURE(ProtocolTest, reads_each_request_back) {
  const NewPool pool{.queue = scenario::QueueKind::synchronous,
                     .policy = scenario::Policy::discard,
                     .tasks = {{"a", {"throw"}}}};
  for (const Request& request : std::initializer_list<Request>{
           Hello(), pool, Step{"purge"}, Start{{{"A", {"await"}}}}, Resume{"\"\n"}})
    CPPUNIT_ASSERT_EQUAL(encode(request), encode(decode_request(encode(request))));
}

} // namespace
} // namespace ctlpool::test
