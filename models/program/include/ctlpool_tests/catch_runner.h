// Registers Catch2's tests, and runs the one that is chosen.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/sections.h>
#include <ctlpool_tests/text.h>

namespace ctlpool_tests {

struct CatchTest {
  const Catch::ITestInvoker* invoker;
  std::string name;
  bool is_meant_to_fail;
};
inline Queue<CatchTest> chosen_catch_tests;

struct CatchFunction final : Catch::ITestInvoker {
  explicit CatchFunction(void (*body)()) : body(body) {}
  void invoke() const override { body(); }
  void (*body)();
};

struct CatchGenerator final : Section, Catch::IGeneratorTracker {
  using Values = Catch::Generators::GeneratorBasePtr;
  bool is_generator() const override { return true; }
  bool next_value() override { return values != nullptr && values->next(); }
  bool hasGenerator() const override { return values != nullptr; }
  const Values& getGenerator() const override { return values; }
  void setGenerator(Values&& given) override { values = std::move(given); }
  Values values;
};

} // namespace ctlpool_tests

namespace Catch {

inline ITestInvoker::~ITestInvoker() = default;
[[gnu::noinline]] inline ITestInvoker* makeTestInvoker(void (*body)()) noexcept {
  return new ctlpool_tests::CatchFunction(body);
}

inline NameAndTags::NameAndTags(const StringRef& name, const StringRef& tags) noexcept
    : name(name), tags(tags) {}

[[gnu::noinline]] inline AutoReg::AutoReg(ITestInvoker* invoker, const SourceLineInfo&,
                                          const StringRef&, const NameAndTags& test) noexcept {
  if (invoker == nullptr) ctlpool_sched_excuse_stop(); // that of a method is from new (nothrow)
  const std::string tags = ctlpool_tests::in_lower_case(std::string(test.tags));
  const auto has = [&](const char* tag) { return std::strstr(tags.c_str(), tag) != nullptr; };
  const std::string name(test.name);
  if (ctlpool_tests::is_chosen(name, has("[.") || has("[!hide]") || has("[!benchmark]")))
    ctlpool_tests::chosen_catch_tests.push(
        {invoker, name, has("[!shouldfail]") || has("[!mayfail]")});
  else delete invoker;
}
inline AutoReg::~AutoReg() = default;

inline SectionInfo::SectionInfo(const SourceLineInfo& place, const std::string& name)
    : name(name), lineInfo(place) {}
inline Section::Section(const SectionInfo& info)
    : m_info(info), m_sectionIncluded(ctlpool_tests::enter_section(
                        info.name, static_cast<int>(info.lineInfo.line))) {}
inline Section::~Section() {
  if (m_sectionIncluded) ctlpool_tests::leave_section();
}
inline Section::operator bool() const { return m_sectionIncluded; }

inline IGeneratorTracker::~IGeneratorTracker() = default;
inline Generators::GeneratorUntypedBase::~GeneratorUntypedBase() = default;
inline const char* GeneratorException::what() const noexcept { return m_msg; }
inline IGeneratorTracker& Generators::acquireGeneratorTracker(StringRef name,
                                                              const SourceLineInfo& place) {
  return ctlpool_tests::enter_generator<ctlpool_tests::CatchGenerator>(
      std::string(name), static_cast<int>(place.line));
}

inline void throw_logic_error(const std::string& message) { throw std::logic_error(message); }
inline void throw_domain_error(const std::string& message) { throw std::domain_error(message); }
inline void throw_runtime_error(const std::string& message) { throw std::runtime_error(message); }

/// The command line has no effect.
class Session {
public:
  int applyCommandLine(int, const char* const*) { return 0; }
  int run(int, const char* const*) { return run(); }
  int run() {
    ctlpool_runner_begins();
    ctlpool_tests::chosen_catch_tests.for_each([](const ctlpool_tests::CatchTest& test) {
      if (test.is_meant_to_fail) ctlpool_reach_limit("[!mayfail] or [!shouldfail] on the test");
      ctlpool_tests::name_of_catch_test = &test.name;
      ctlpool_tests::run_each_section([&] { test.invoker->invoke(); });
    });
    return 0;
  }
};

} // namespace Catch

[[gnu::weak]] int ctlpool_tests_main() { return Catch::Session().run(); }
