#include <cppunit/CompilerOutputter.h>
#include <cppunit/TestResult.h>
#include <cppunit/TestResultCollector.h>
#include <cppunit/extensions/TestFactoryRegistry.h>
#include <cppunit/ui/text/TestRunner.h>

#include <iostream>
#include <stdexcept>

// Runs the suites or tests that the arguments name, such as ParserTest, or all of them.
int main(int argc, char** argv) try {
  CppUnit::TextTestRunner runner;
  runner.addTest(CppUnit::TestFactoryRegistry::getRegistry().makeTest());
  if (argc == 1) runner.run("", /*doWait=*/false, /*doPrintResult=*/false);
  for (int i = 1; i < argc; ++i) runner.run(argv[i], /*doWait=*/false, /*doPrintResult=*/false);
  std::cout << '\n';
  CppUnit::CompilerOutputter(&runner.result(), std::cout).write();
  return runner.result().wasSuccessful() && runner.result().runTests() > 0 ? 0 : 1;
} catch (const std::invalid_argument& no_such_test) {
  std::cerr << no_such_test.what() << '\n';
  return 2;
}
