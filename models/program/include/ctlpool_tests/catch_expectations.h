// What Catch2's expectations and messages call.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>

namespace ctlpool_tests {

[[gnu::noinline]] inline void fail_check(const Catch::AssertionInfo& check,
                                         const std::string& how) {
  if ((check.resultDisposition & Catch::ResultDisposition::SuppressFail) != 0) return;
  fail(check.lineInfo.file, static_cast<int>(check.lineInfo.line),
       std::string(check.macroName) + "( " + std::string(check.capturedExpression) + " ) " + how);
}

inline thread_local const std::string* name_of_catch_test = nullptr;

/// The macros ask little of this, and nothing that has to be shared between threads.
struct CatchResults final : Catch::IResultCapture {
  using Check = const Catch::AssertionInfo&;
  using Reaction = Catch::AssertionReaction&;

  bool lastAssertionPassed() override { return true; }
  void handleIncomplete(Check check) override { fail_check(check, "was left by an exception"); }
  void emplaceUnscopedMessage(const Catch::MessageBuilder&) override {}
  std::string getCurrentTestName() const override {
    return name_of_catch_test != nullptr ? *name_of_catch_test : (refuse(), "");
  }

  [[noreturn]] static void refuse() { ctlpool_reach_limit("a call of Catch2's inner interface"); }
  bool sectionStarted(const Catch::SectionInfo&, Catch::Counts&) override { refuse(); }
  void sectionEnded(const Catch::SectionEndInfo&) override { refuse(); }
  void sectionEndedEarly(const Catch::SectionEndInfo&) override { refuse(); }
  Catch::IGeneratorTracker& acquireGeneratorTracker(Catch::StringRef,
                                                    const Catch::SourceLineInfo&) override {
    refuse();
  }
  void pushScopedMessage(const Catch::MessageInfo&) override { refuse(); }
  void popScopedMessage(const Catch::MessageInfo&) override { refuse(); }
  void handleFatalErrorCondition(Catch::StringRef) override { refuse(); }
  void handleExpr(Check, const Catch::ITransientExpression&, Reaction) override { refuse(); }
  void handleMessage(Check, Catch::ResultWas::OfType, const Catch::StringRef&, Reaction) override {
    refuse();
  }
  void handleUnexpectedExceptionNotThrown(Check, Reaction) override { refuse(); }
  void handleUnexpectedInflightException(Check, const std::string&, Reaction) override { refuse(); }
  void handleNonExpr(Check, Catch::ResultWas::OfType, Reaction) override { refuse(); }
  void assertionPassed() override { refuse(); }
  const Catch::AssertionResult* getLastResult() const override { refuse(); }
  void exceptionEarlyReported() override { refuse(); }
};

} // namespace ctlpool_tests

namespace Catch {

inline IResultCapture::~IResultCapture() = default;
inline ITransientExpression::~ITransientExpression() = default;

inline IResultCapture& getResultCapture() {
  [[clang::no_destroy,
    clang::require_constant_initialization]] static ctlpool_tests::CatchResults results;
  return results;
}

inline ResultDisposition::Flags operator|(ResultDisposition::Flags left,
                                          ResultDisposition::Flags right) {
  return static_cast<ResultDisposition::Flags>(+left | +right);
}

// Each expectation has a call of these, so to inline them would only slow the build.
[[gnu::noinline]] inline AssertionHandler::AssertionHandler(const StringRef& macro,
                                                            const SourceLineInfo& place,
                                                            StringRef code,
                                                            ResultDisposition::Flags flags)
    : m_assertionInfo{macro, place, code, flags}, m_resultCapture(getResultCapture()) {}

[[gnu::noinline]] inline void AssertionHandler::handleExpr(const ITransientExpression& expression) {
  const bool is_negated = isFalseTest(m_assertionInfo.resultDisposition);
  if (expression.getResult() != is_negated) return;
  ReusableStringStream values;
  expression.streamReconstructedExpression(values.get());
  ctlpool_tests::fail_check(m_assertionInfo,
                            "with expansion: " +
                                (is_negated ? "!(" + values.str() + ")" : values.str()));
}

[[gnu::noinline]] inline void AssertionHandler::handleUnexpectedInflightException() {
  ctlpool_tests::fail_check(m_assertionInfo, "due to unexpected exception with message: " +
                                                 ctlpool_tests::text_of_exception());
}

inline void AssertionHandler::handleUnexpectedExceptionNotThrown() {
  ctlpool_tests::fail_check(m_assertionInfo,
                            "because no exception was thrown where one was expected");
}

inline void AssertionHandler::handleMessage(ResultWas::OfType kind, const StringRef& message) {
  if ((kind & ResultWas::FailureBit) != 0)
    ctlpool_tests::fail_check(m_assertionInfo, "explicitly with message: " + std::string(message));
}

inline void AssertionHandler::handleExceptionThrownAsExpected() {}
inline void AssertionHandler::handleExceptionNotThrownAsExpected() {}
inline void AssertionHandler::handleThrowingCallSkipped() {}
inline void AssertionHandler::complete() { m_completed = true; }
inline bool AssertionHandler::allowThrows() const { return true; }

inline MessageInfo::MessageInfo(const StringRef& macro, const SourceLineInfo& place,
                                ResultWas::OfType kind)
    : macroName(macro), lineInfo(place), type(kind), sequence(0) {}
inline MessageBuilder::MessageBuilder(const StringRef& macro, const SourceLineInfo& place,
                                      ResultWas::OfType kind)
    : m_info(macro, place, kind) {}

inline ScopedMessage::ScopedMessage(const MessageBuilder& builder)
    : m_info(builder.m_info), m_moved(false) {
  ctlpool_tests::add_context(this, builder.m_stream.str());
}
inline ScopedMessage::~ScopedMessage() { ctlpool_tests::drop_contexts(this); }

inline Capturer::Capturer(StringRef macro, const SourceLineInfo& place, ResultWas::OfType kind,
                          StringRef names)
    : m_messages{MessageInfo(macro, place, kind)} {
  m_messages[0].message = std::string(names) + " :=";
}
inline Capturer::~Capturer() { ctlpool_tests::drop_contexts(this); }
inline void Capturer::captureValue(size_t index, const std::string& value) {
  ctlpool_tests::drop_contexts(this);
  ctlpool_tests::add_context(this, m_messages[0].message += (index == 0 ? " " : ", ") + value);
}

} // namespace Catch
