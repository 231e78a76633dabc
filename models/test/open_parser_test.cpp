#include <string>
#include <vector>

#include "scenario/parser.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using scenario::parse;

/// Its first client is on line 6.
std::string with_clients(const std::string& rest, const std::string& queue = "capacity = 1") {
  return "[pool]\ncore = 1\nmax = 1\n" + queue + "\n[clients]\n" + rest + "\n";
}

void expect_refusal(const std::string& text, const std::string& message) {
  expect_contains(error_of([&] { parse(text, "x.toml"); }), message);
}

class OpenParserTest : public CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(OpenParserTest, reads_and_writes_menus_kinds_and_bounds) {
  const scenario::Scenario read = parse(
      with_clients("A = { any = ['get t', 'submit t', 'cancel a'] }\nB = ['submit a', 'submit t']\n"
                   "[tasks]\nt = ['execute u']\n[bounds]\nthreads = 2\ntasks = 3"),
      "x.toml");
  CPPUNIT_ASSERT(read.clients.at(0).is_open && !read.clients.at(1).is_open);
  std::string kinds;
  for (const scenario::Script& task : read.tasks) kinds += task.is_open ? task.name : "-";
  CPPUNIT_ASSERT_EQUAL(std::string("t-u"), kinds);
  CPPUNIT_ASSERT(read.bounds.threads == 2 && read.bounds.tasks == 3);
  const std::string written = to_toml(read);
  expect_contains(written, R"(A = { any = ["get t", "submit t", "cancel a"] })");
  expect_contains(written, "[bounds]\nthreads = 2\ntasks = 3\n");
  CPPUNIT_ASSERT_EQUAL(written, to_toml(parse(written, "x.toml")));
}

CPPUNIT_TEST_FIXTURE(OpenParserTest, refuses_a_call_that_makes_no_sense_in_a_menu) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"throw", "an open client may stop at any time"},
      {"rest", "an open client cannot wait for rest"},
      {"destroy", "an open client has no last call"},
      {"wait_interrupt", "an open client would wait once more"},
      {"take_completed", "an open client would wait once more"},
      {"await within 1", "the clock would run without end"},
      {"sleep 1", "the clock would run without end"},
      {"probe defaults", "a probe cannot go with an open client"},
      {"pool_size", "that reads the pool's count of tasks"},
      {"submit_to_service s", "the service would collect futures"}};
  for (const auto& [call, cause] : cases)
    expect_refusal(with_clients("A = { any = [\n'" + call + "', 'execute t'] }"),
                   ("x.toml:7: '" + call).append("': ").append(cause));
}

CPPUNIT_TEST_FIXTURE(OpenParserTest, refuses_a_pool_whose_states_never_come_back) {
  const std::string client = "A = { any = ['execute t'] }";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "x.toml:6: 'execute t': the unbounded queue would grow without end, and so would the "
           "search; give [pool] a capacity, or write tasks = N in [bounds]"},
      {"queue = 'delay'", "the unbounded queue"},
      {"queue = 'priority'\ncapacity = 1", "the numbers that the priority queue gives"},
      {"capacity = 1\npolicy = 'block'\nblock_timeout = 1", "block_timeout"}};
  for (const auto& [queue, message] : cases) {
    expect_refusal(with_clients(client, queue), message);
    CPPUNIT_ASSERT(is_open(parse(with_clients(client + "\n[bounds]\ntasks = 2", queue), "x")));
  }
  CPPUNIT_ASSERT(is_open(parse(with_clients("A = ['execute a']\nB.any = ['shutdown']", ""), "x")));
}

CPPUNIT_TEST_FIXTURE(OpenParserTest, refuses_a_misuse_of_kinds_and_bounds) {
  const std::string submits = "A = { any = ['submit t'] }\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"A = { any = [] }", "x.toml:6: 'any' lists no call"},
      {"A = {}", "x.toml:6: an open client is written { any = "},
      {"A = { amy = ['shutdown'] }", "did you mean 'any'?"},
      {submits + "B = ['get t']", "x.toml:7: 'get t': 't' stands for many tasks"},
      {submits + "B = { any = ['cancel t'] }", "x.toml:7: 'cancel t': 't' stands for many tasks"},
      {submits + "B = ['execute t']", "x.toml:7: task 't' is handed to the pool in two ways"},
      {"A = { any = ['invoke_all t t'] }", "in two ways"},
      {submits + "B = ['execute a', 'execute a']", "task 'a' is handed to the pool twice"},
      {submits + "[tasks]\nt = ['execute u']\nu = ['submit t']",
       "x.toml:8: 'execute u': each task 't' would lead to another"},
      {submits + "[tasks]\nt = { any = ['shutdown'] }", "'t' must be a list of steps"},
      {submits + "[bounds]\nthreads = 0",
       "x.toml:8: 'threads' must be a whole number from 1 to 30"},
      {"A = ['shutdown']\n[bounds]\nthreads = 1", "x.toml:7: [bounds] is for a scenario with an"},
      {submits + "[expect]\nnever = [{ t = 'none' }]", "x.toml:8: { t = \"none\" } cannot be told"},
      {submits + "B = ['execute a']\n[expect]\nreaches = [{ a = 'ran', t = 'ran' }]",
       "give one task one fate"}};
  for (const auto& [rest, message] : cases) expect_refusal(with_clients(rest), message);
}

} // namespace
} // namespace ctlpool::test
