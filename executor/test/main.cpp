#include <cppunit/CompilerOutputter.h>
#include <cppunit/Test.h>
#include <cppunit/TestResult.h>
#include <cppunit/TestResultCollector.h>
#include <cppunit/extensions/TestFactoryRegistry.h>

#include <iostream>
#include <memory>
#include <string>

// Runs the tests whose name contains the argument, and names each as it starts; or all, quietly.
int main(int argc, char** argv) {
  const std::unique_ptr<CppUnit::Test> all(CppUnit::TestFactoryRegistry::getRegistry().makeTest());
  CppUnit::TestResultCollector results;
  CppUnit::TestResult events;
  events.addListener(&results);
  for (int index = 0; index < all->getChildTestCount(); ++index) {
    CppUnit::Test* const test = all->getChildTestAt(index);
    if (argc > 1) {
      if (test->getName().find(argv[1]) == std::string::npos) continue;
      std::cout << test->getName() << std::endl;
    }
    test->run(&events);
  }
  CppUnit::CompilerOutputter(&results, std::cout).write();
  return results.wasSuccessful() && results.runTests() > 0 ? 0 : 1;
}
