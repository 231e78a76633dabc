// Registers GoogleTest's tests, and runs the one that is chosen, with its fixture and environments.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>
#include <ctlpool_tests/text.h>

#include <algorithm>

namespace testing {

// A main() may set these, to no effect. The guard of an inline string would add states.
inline bool GTEST_FLAG(also_run_disabled_tests), GTEST_FLAG(break_on_failure),
    GTEST_FLAG(catch_exceptions), GTEST_FLAG(print_time), GTEST_FLAG(shuffle),
    GTEST_FLAG(throw_on_failure);
inline std::int32_t GTEST_FLAG(repeat);
[[clang::no_destroy, gnu::weak]] std::string GTEST_FLAG(color), GTEST_FLAG(death_test_style),
    GTEST_FLAG(filter), GTEST_FLAG(output);

namespace internal {

class GTestFlagSaver {};

/// The framework's classes have this one as a friend.
class UnitTestImpl {
public:
  struct Chosen {
    TestInfo* test;
    SetUpTestSuiteFunc set_up_suite;
    TearDownTestSuiteFunc tear_down_suite;
  };

  std::vector<Chosen> chosen;
  std::vector<Environment*> environments;
  const TestInfo* current = nullptr;
  ParameterizedTestSuiteRegistry* parameterized = new ParameterizedTestSuiteRegistry;
  std::vector<std::pair<std::string, CodeLocation>> patterns; // suites that need an instance
  std::vector<std::string> excused_patterns;

  void run() {
    ctlpool_runner_begins();
    register_the_rest();
    if (!chosen.empty()) ctlpool_tests::run_test([this] { run_in_environments(); });
    for (const Environment* environment : environments) delete environment;
    environments.clear();
  }

private:
  class Uninstantiated : public Test {
    void TestBody() override {
      const TestInfo& test = *UnitTest::GetInstance()->current_test_info();
      ctlpool_tests::fail(test.file(), test.line(),
                          "a parameterized suite has no tests, or is never instantiated");
    }
  };

  void register_the_rest() {
    parameterized->RegisterTests();
    delete parameterized;
    parameterized = new ParameterizedTestSuiteRegistry;
    for (const auto& pattern : patterns) {
      if (std::count(excused_patterns.begin(), excused_patterns.end(), pattern.first) > 0) continue;
      MakeAndRegisterTestInfo(
          "GoogleTestVerification",
          ("UninstantiatedParameterizedTestSuite<" + pattern.first + ">").c_str(), nullptr, nullptr,
          pattern.second, nullptr, nullptr, nullptr, new TestFactoryImpl<Uninstantiated>);
    }
    patterns.clear();
  }

  void run_in_environments() {
    for (Environment* environment : environments) environment->SetUp();
    for (const Chosen& one : chosen) {
      if (Test::IsSkipped()) break;
      if (one.set_up_suite != nullptr) one.set_up_suite();
      current = one.test;
      if (!Test::IsSkipped()) one.test->Run();
      current = nullptr;
      if (one.tear_down_suite != nullptr) one.tear_down_suite();
    }
    for (size_t left = environments.size(); left > 0; --left) environments[left - 1]->TearDown();
  }
};

inline UnitTestImpl* GetUnitTestImpl() { return UnitTest::GetInstance()->impl(); }
inline TypeId GetTestTypeId() { return GetTypeId<Test>(); }

[[gnu::noinline]] inline TestInfo*
MakeAndRegisterTestInfo(const char* suite, const char* name, const char* type, const char* value,
                        CodeLocation place, TypeId fixture, SetUpTestSuiteFunc set_up,
                        TearDownTestSuiteFunc tear_down, TestFactoryBase* factory) {
  const auto is_disabled = [](const char* part) {
    return std::strstr(part, "DISABLED_") == part || std::strstr(part, "/DISABLED_") != nullptr;
  };
  if (!ctlpool_tests::is_chosen(std::string(suite) + "." + name,
                                is_disabled(suite) || is_disabled(name))) {
    delete factory;
    return nullptr;
  }
  TestInfo* const test = new TestInfo(suite, name, type, value, place, fixture, factory);
  GetUnitTestImpl()->chosen.push_back({test, set_up, tear_down});
  return test;
}

inline void RegisterTypeParameterizedTestSuite(const char* suite, CodeLocation place) {
  GetUnitTestImpl()->patterns.emplace_back(suite, place);
}
inline void RegisterTypeParameterizedTestSuiteInstantiation(const char* suite) {
  GetUnitTestImpl()->excused_patterns.emplace_back(suite);
}
inline void InsertSyntheticTestCase(const std::string& suite, CodeLocation place, bool) {
  RegisterTypeParameterizedTestSuite(suite.c_str(), place);
}
inline MarkAsIgnored::MarkAsIgnored(const char* suite) {
  RegisterTypeParameterizedTestSuiteInstantiation(suite);
}

inline void ReportInvalidTestSuiteType(const char* suite, CodeLocation place) {
  ctlpool_tests::fail(place.file.c_str(), place.line, std::string(suite) + " has two fixtures");
}

inline const char* TypedTestSuitePState::VerifyRegisteredTestNames(const char* suite,
                                                                   const char* file, int line,
                                                                   const char* names) {
  RegisterTypeParameterizedTestSuite(suite, CodeLocation(file, line));
  registered_ = true;
  std::set<std::string> listed;
  for (const char* rest = names; rest != nullptr; rest = SkipComma(rest))
    listed.insert(StripTrailingSpaces(GetPrefixUntilComma(rest)));
  for (const auto& test : registered_tests_) {
    if (listed.count(test.first) == 0)
      ctlpool_tests::fail(file, line, "the list of tests lacks " + test.first);
  }
  return names;
}

} // namespace internal

inline Test::Test() {}
inline Test::~Test() {}
inline void Test::SetUp() {}
inline void Test::TearDown() {}
inline void Test::RecordProperty(const std::string&, const std::string&) {}
inline void Test::RecordProperty(const std::string&, int) {}

inline void Test::Run() {
  SetUp();
  if (!IsSkipped()) TestBody();
  TearDown();
}

inline TestResult::TestResult() : death_test_count_(0), start_timestamp_(0), elapsed_time_(0) {}
inline TestResult::~TestResult() {}
inline bool TestResult::Failed() const { return false; }
inline bool TestResult::Skipped() const { return Test::IsSkipped(); }

inline TestInfo::TestInfo(const std::string& suite, const std::string& name, const char* type,
                          const char* value, internal::CodeLocation place, internal::TypeId fixture,
                          internal::TestFactoryBase* factory)
    : test_suite_name_(suite), name_(name), type_param_(type ? new std::string(type) : nullptr),
      value_param_(value ? new std::string(value) : nullptr), location_(place),
      fixture_class_id_(fixture), should_run_(true), is_disabled_(false), matches_filter_(true),
      is_in_another_shard_(false), factory_(factory) {}

inline void TestInfo::Run() {
  Test* const test = factory_->CreateTest();
  if (!Test::IsSkipped()) test->Run();
  delete test;
}

inline UnitTest::UnitTest() : impl_(new internal::UnitTestImpl) {}
inline UnitTest::~UnitTest() {}

/// The first call comes before any test, so this needs no guard, which would order threads.
inline UnitTest* UnitTest::GetInstance() {
  static UnitTest* instance = nullptr;
  if (instance == nullptr) instance = new UnitTest;
  return instance;
}

inline int UnitTest::Run() {
  impl_->run();
  return 0;
}

inline const TestInfo* UnitTest::current_test_info() const { return impl_->current; }

inline internal::ParameterizedTestSuiteRegistry& UnitTest::parameterized_test_registry() {
  return *impl_->parameterized;
}

inline Environment* UnitTest::AddEnvironment(Environment* environment) {
  if (environment != nullptr) impl_->environments.push_back(environment);
  return environment;
}

inline void InitGoogleTest(int*, char**) {}
inline void InitGoogleTest() {}

} // namespace testing

[[gnu::weak]] int ctlpool_tests_main() { return RUN_ALL_TESTS(); }
