// These take the place of CppUnit's runners and reporters, for the sake of a program's main().
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>

#include <iostream>

namespace CppUnit {

class TestResult {
public:
  void addListener(TestListener* listener) { listeners_.push_back(listener); }
  void runTest(Test* test) { test->run(this); }
  void startTest(Test* test) {
    for (TestListener* listener : listeners_) listener->startTest(test);
  }
  void endTest(Test* test) {
    for (TestListener* listener : listeners_) listener->endTest(test);
  }

private:
  std::vector<TestListener*> listeners_;
};

/// The first failure ends the run.
struct TestResultCollector : TestListener {
  bool wasSuccessful() const { return true; }
  int testErrors() const { return 0; }
  int testFailures() const { return 0; }
  int testFailuresTotal() const { return 0; }
};

struct BriefTestProgressListener : TestListener {};
struct TextTestProgressListener : TestListener {};

struct TextOutputter : Outputter {
  TextOutputter(TestResultCollector*, std::ostream&, const std::string& = {}) {}
  void write() override {}
};

struct XmlOutputter : TextOutputter {
  using TextOutputter::TextOutputter;
};

struct CompilerOutputter : TextOutputter {
  using TextOutputter::TextOutputter;
  static CompilerOutputter* defaultOutputter(TestResultCollector* result, std::ostream& out) {
    return new CompilerOutputter(result, out);
  }
  void setLocationFormat(const std::string&) {}
  void setNoWrap() {}
};

/// A path has no effect.
class TestRunner {
public:
  virtual ~TestRunner() = default;
  void addTest(Test* test) { tests_.addTest(test); }
  void run(TestResult& result, const std::string& /*path*/ = {}) {
    ctlpool_runner_begins();
    tests_.run(&result);
  }

private:
  TestSuite tests_;
};

class TextTestRunner : public TestRunner {
public:
  TextTestRunner(Outputter* outputter = nullptr) : outputter_(outputter) {}
  void setOutputter(Outputter* outputter) { outputter_.reset(outputter); }
  TestResultCollector& result() { return collector_; }
  TestResult& eventManager() { return events_; }

  using TestRunner::run;
  bool run(const std::string& path = {}, bool = false, bool = true, bool = true) {
    run(events_, path);
    return true;
  }

private:
  std::unique_ptr<Outputter> outputter_;
  TestResultCollector collector_;
  TestResult events_;
};

namespace TextUi {
using TestRunner = TextTestRunner;
}

} // namespace CppUnit
