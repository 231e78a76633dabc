// The main() of every CppUnit program. It runs the tests whose names contain one of its arguments,
// such as ParserTest, or all of them.
#include <cppunit/CompilerOutputter.h>
#include <cppunit/Test.h>
#include <cppunit/TestResult.h>
#include <cppunit/TestResultCollector.h>
#include <cppunit/extensions/TestFactoryRegistry.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

namespace {

void collect_cases(CppUnit::Test& test, std::vector<CppUnit::Test*>& cases) {
  if (test.getChildTestCount() == 0 && test.countTestCases() > 0) cases.push_back(&test);
  for (int i = 0; i < test.getChildTestCount(); ++i) collect_cases(*test.getChildTestAt(i), cases);
}

bool matches(const CppUnit::Test* test, const std::string& word) {
  return test->getName().find(word) != std::string::npos;
}

/// The process that is in the middle of a test, if any. Its forked children may exit.
pid_t testing_process = 0;

void fail_if_in_a_test() {
  if (getpid() != testing_process) return;
  std::cerr << "\nA test called exit().\n";
  _exit(1);
}

} // namespace

int main(int argc, char** argv) {
  const std::unique_ptr<CppUnit::Test> all(CppUnit::TestFactoryRegistry::getRegistry().makeTest());
  std::vector<CppUnit::Test*> cases;
  collect_cases(*all, cases);
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool names_each_test = !words.empty();
  if (words.empty()) words.emplace_back();
  for (const std::string& word : words) {
    if (std::ranges::none_of(cases, [&](const auto* test) { return matches(test, word); })) {
      std::cout << "No test has '" << word << "' in its name.\n";
      return 1;
    }
  }

  CppUnit::TestResultCollector collected;
  CppUnit::TestResult result;
  result.addListener(&collected);
  std::atexit(fail_if_in_a_test);
  testing_process = getpid();
  for (CppUnit::Test* const test : cases) {
    if (std::ranges::none_of(words, [&](const auto& word) { return matches(test, word); }))
      continue;
    std::cout << (names_each_test ? test->getName() + "\n" : ".") << std::flush;
    test->run(&result);
  }
  testing_process = 0;
  std::cout << '\n';
  CppUnit::CompilerOutputter(&collected, std::cout).write();
  return collected.wasSuccessful() ? 0 : 1;
}
