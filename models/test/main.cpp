#include <cppunit/CompilerOutputter.h>
#include <cppunit/Test.h>
#include <cppunit/TestResult.h>
#include <cppunit/TestResultCollector.h>
#include <cppunit/TextTestProgressListener.h>
#include <cppunit/extensions/TestFactoryRegistry.h>

#include <algorithm>
#include <iostream>
#include <memory>
#include <span>

namespace {

void run_matching(CppUnit::Test& test, std::span<char*> words, CppUnit::TestResult& result) {
  const auto is_in_name = [&](const char* word) {
    return test.getName().find(word) != std::string::npos;
  };
  if (words.empty() || std::ranges::any_of(words, is_in_name)) return test.run(&result);
  for (int i = 0; i < test.getChildTestCount(); ++i)
    run_matching(*test.getChildTestAt(i), words, result);
}

} // namespace

// Runs the tests whose names contain one of the arguments, such as ParserTest, or all of them.
int main(int argc, char** argv) {
  const std::unique_ptr<CppUnit::Test> all(CppUnit::TestFactoryRegistry::getRegistry().makeTest());
  CppUnit::TestResultCollector collected;
  CppUnit::TextTestProgressListener progress;
  CppUnit::TestResult result;
  result.addListener(&collected);
  result.addListener(&progress);
  run_matching(*all, {argv + 1, argv + argc}, result);
  std::cout << '\n';
  if (collected.runTests() == 0) {
    std::cout << "No test has such a name.\n";
    return 1;
  }
  CppUnit::CompilerOutputter(&collected, std::cout).write();
  return collected.wasSuccessful() ? 0 : 1;
}
