// CppUnit's tree of tests, and its registry. A walk of the tree runs only the test that is chosen.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>

namespace ctlpool_tests {

[[noreturn]] inline void refuse_a_path() { ctlpool_reach_limit("a search for a test by its path"); }

// A registry's own set is ordered by address, and the search would try every order.
struct Registration {
  const CppUnit::TestFactoryRegistry* registry;
  CppUnit::TestFactory* factory;
};
inline Queue<Registration> registrations;
inline Queue<CppUnit::TestFactoryRegistry*> registries;

} // namespace ctlpool_tests

namespace CppUnit {

inline Test* Test::getChildTestAt(int index) const { return doGetChildTestAt(index); }
inline void Test::checkIsValidIndex(int) const {}
inline bool Test::findTestPath(const std::string&, TestPath&) const {
  ctlpool_tests::refuse_a_path();
}
inline bool Test::findTestPath(const Test*, TestPath&) const { ctlpool_tests::refuse_a_path(); }
inline Test* Test::findTest(const std::string&) const { ctlpool_tests::refuse_a_path(); }
inline TestPath Test::resolveTestPath(const std::string&) const { ctlpool_tests::refuse_a_path(); }

inline int TestLeaf::countTestCases() const { return 1; }
inline int TestLeaf::getChildTestCount() const { return 0; }
inline Test* TestLeaf::doGetChildTestAt(int) const { return nullptr; }

inline TestCase::TestCase(const std::string& name) : m_name(name) {}
inline TestCase::TestCase() {}
inline TestCase::~TestCase() {}
inline std::string TestCase::getName() const { return m_name; }
inline void TestCase::runTest() {}

inline void TestCase::run(TestResult* result) {
  if (!ctlpool_tests::is_chosen(getName())) return;
  ctlpool_tests::run_test([&] {
    try {
      result->startTest(this);
      setUp();
      runTest();
      tearDown();
      result->endTest(this);
    } catch (const Exception& failure) {
      Asserter::fail(failure.message(), failure.sourceLine());
    }
  });
}

inline TestCaseDecorator::TestCaseDecorator(TestCase* test) : m_test(test) {}
inline TestCaseDecorator::~TestCaseDecorator() { delete m_test; }
inline std::string TestCaseDecorator::getName() const { return m_test->getName(); }
inline void TestCaseDecorator::setUp() { m_test->setUp(); }
inline void TestCaseDecorator::tearDown() { m_test->tearDown(); }
inline void TestCaseDecorator::runTest() { m_test->runTest(); }

inline TestComposite::TestComposite(const std::string& name) : m_name(name) {}
inline TestComposite::~TestComposite() {}
inline std::string TestComposite::getName() const { return m_name; }
inline void TestComposite::doStartSuite(TestResult*) {}
inline void TestComposite::doEndSuite(TestResult*) {}
inline void TestComposite::doRunChildTests(TestResult* result) {
  for (int index = 0; index < getChildTestCount(); ++index) getChildTestAt(index)->run(result);
}
inline void TestComposite::run(TestResult* result) {
  doStartSuite(result);
  doRunChildTests(result);
  doEndSuite(result);
}
inline int TestComposite::countTestCases() const {
  int count = 0;
  for (int index = 0; index < getChildTestCount(); ++index)
    count += getChildTestAt(index)->countTestCases();
  return count;
}

inline TestSuite::TestSuite(std::string name) : TestComposite(name) {}
inline TestSuite::~TestSuite() { deleteContents(); }
inline void TestSuite::addTest(Test* test) { m_tests.push_back(test); }
inline const std::vector<Test*>& TestSuite::getTests() const { return m_tests; }
inline int TestSuite::getChildTestCount() const { return static_cast<int>(m_tests.size()); }
inline Test* TestSuite::doGetChildTestAt(int index) const { return m_tests.at(index); }
inline void TestSuite::deleteContents() {
  for (const Test* test : m_tests) delete test;
  m_tests.clear();
}

inline TestNamer::TestNamer(const std::string& fixture) : m_fixtureName(fixture) {}
inline TestNamer::TestNamer(const std::type_info& type)
    : TestNamer(TypeInfoHelper::getClassName(type)) {}
inline TestNamer::~TestNamer() {}
inline std::string TestNamer::getFixtureName() const { return m_fixtureName; }
inline std::string TestNamer::getTestNameFor(const std::string& method) const {
  return getFixtureName() + "::" + method;
}

inline TestSuiteBuilderContextBase::TestSuiteBuilderContextBase(TestSuite& suite,
                                                                const TestNamer& namer,
                                                                TestFixtureFactory& factory)
    : m_suite(suite), m_namer(namer), m_factory(factory) {}
inline TestSuiteBuilderContextBase::~TestSuiteBuilderContextBase() {}
inline void TestSuiteBuilderContextBase::addTest(Test* test) { m_suite.addTest(test); }
inline TestFixture* TestSuiteBuilderContextBase::makeTestFixture() const {
  return m_factory.makeFixture();
}
inline std::string TestSuiteBuilderContextBase::getFixtureName() const {
  return m_namer.getFixtureName();
}
inline std::string TestSuiteBuilderContextBase::getTestNameFor(const std::string& method) const {
  return m_namer.getTestNameFor(method);
}

inline TestFactoryRegistry::TestFactoryRegistry(std::string name) : m_name(name) {}
inline TestFactoryRegistry::~TestFactoryRegistry() {}
inline bool TestFactoryRegistry::isValid() {
  return false;
} // so nothing is unregistered at the end
inline void TestFactoryRegistry::unregisterFactory(TestFactory*) {}
inline void TestFactoryRegistry::registerFactory(TestFactory* factory) {
  ctlpool_tests::registrations.push({this, factory});
}
inline void TestFactoryRegistry::addRegistry(const std::string& name) {
  registerFactory(&getRegistry(name));
}

inline TestFactoryRegistry& TestFactoryRegistry::getRegistry(const std::string& name) {
  TestFactoryRegistry* found = nullptr;
  ctlpool_tests::registries.for_each([&](TestFactoryRegistry* registry) {
    if (registry->m_name == name) found = registry;
  });
  if (found == nullptr) ctlpool_tests::registries.push(found = new TestFactoryRegistry(name));
  return *found;
}

inline void TestFactoryRegistry::addTestToSuite(TestSuite* suite) {
  ctlpool_tests::registrations.for_each([&](const ctlpool_tests::Registration& one) {
    if (one.registry == this) suite->addTest(one.factory->makeTest());
  });
}

inline Test* TestFactoryRegistry::makeTest() {
  TestSuite* const suite = new TestSuite(m_name);
  addTestToSuite(suite);
  return suite;
}

} // namespace CppUnit

/// It takes the suites of every registry, since no main() says which are meant.
[[gnu::weak]] int ctlpool_tests_main() {
  CppUnit::TextTestRunner runner;
  ctlpool_tests::registrations.for_each([&](const ctlpool_tests::Registration& one) {
    if (dynamic_cast<CppUnit::TestFactoryRegistry*>(one.factory) == nullptr)
      runner.addTest(one.factory->makeTest());
  });
  return runner.run() ? 0 : 1;
}
