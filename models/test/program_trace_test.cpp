#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// One build serves all the tests. Its argument picks the fault.
const std::string faults = R"(#include <atomic>
#include <cstdio>
#include <future>
#include <iostream>
#include <map>
#include <thread>
std::atomic<bool> sent, never;
std::map<int, int> results;
void unordered_reader() {
  int value = 0;
  int* shared = &value;
  std::thread loose([&] {
    sent = true;
    [[maybe_unused]] volatile int seen = *shared; // line 14
  });
  while (!sent) std::this_thread::yield();
  std::thread([&] { [[maybe_unused]] volatile int seen = value; }).join();
  value = 1;
  loose.join();
}
void shared_map() {
  auto one = std::async(std::launch::async, [] { results[1] = 1; });
  auto two = std::async(std::launch::async, [] { results[2] = 2; });
}
void endless_wait() {
  std::thread waiter([] {
    while (!never) std::this_thread::yield(); // line 27
  });
  waiter.join();
}
int print(int lines) {
  char kept[8];
  std::snprintf(kept, sizeof kept, "hidden");
  for (int line = 0; line < lines; ++line) std::puts("a line of no interest");
  std::thread([] { std::cout << "stream " << 1 << std::endl; }).join();
  std::fprintf(stderr, "format %d\n", 2);
  std::putchar('>');
  std::fwrite("bytes", 1, 5, stdout);
  return 1;
}
int main(int, char** words) {
  if (*words[1] == 'u') unordered_reader();
  if (*words[1] == 's') shared_map();
  if (*words[1] == 'e') endless_wait();
  return *words[1] == 'p' ? print(1) : *words[1] == 'l' ? print(2000) : 0;
}
)";

class ProgramTraceTest : public CppUnit::TestFixture {
public:
  void setUp() override { here_.write("f.cpp", faults); }

protected:
  /// Also as `ctlpool report` shows the saved result.
  std::string trace_of(const std::string& fault, const std::string& options = "") {
    const std::string shown = here_.expect(
        "ctlpool check f.cpp --save-json r.json --arguments " + fault + options, 1, "");
    CPPUNIT_ASSERT_EQUAL(shown, here_.run("ctlpool report r.json").out);
    return here_.run("ctlpool report r.json | tr -s ' '").out;
  }

  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(ProgramTraceTest, says_who_races_on_what_and_who_spins_and_what_was_printed) {
  const std::string race = trace_of("unordered");
  expect_contains(race, "thread-1 reads *shared, holding no lock in a lambda of unordered_reader "
                        "f.cpp:14");
  expect_contains(race, "main writes value, holding no lock in unordered_reader f.cpp:18");

  const std::string map = trace_of("shared");
  expect_contains(map, " results, holding no lock in a lambda of shared_map f.cpp:23");
  expect_contains(map, "async(): 3 steps f.cpp:22");
  CPPUNIT_ASSERT_MESSAGE(map, map.find("\n atomic#") == std::string::npos);

  const std::string spin = trace_of("endless", " --save-schedule s.json");
  const std::string spinner = "thread-1 goes round for ever in a lambda of endless_wait f.cpp:27";
  expect_contains(spin, "from here on the rows repeat\n");
  expect_contains(spin, spinner);
  here_.expect("ctlpool replay s.json | tr -s ' '", 0, spinner);

  expect_contains(trace_of("print"), "the program printed:\n | a line of no interest\n"
                                     " | stream 1\n | format 2\n | >bytes\n\n");
  const std::string much = trace_of("long");
  expect_contains(much, "printed:\n | ...");
  expect_contains(much, " | >bytes\n");
  CPPUNIT_ASSERT(much.size() < 10'000);
}

} // namespace
} // namespace ctlpool::test
