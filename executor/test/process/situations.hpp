#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <source_location>
#include <string>
#include <string_view>
#include <thread>

#include "ctlpool/ctlpool.hpp"

// What a test cannot do inside a shared process: exit, fork, and load shared objects.
namespace ctlpool::test {

/// The status of a situation that went well. It is not 0, which an early exit would give too.
inline constexpr int passed = 42;

inline void expect(bool holds, std::source_location where = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: this does not hold\n", where.file_name(), where.line());
  std::_Exit(EXIT_FAILURE);
}

template <class Error, class Action> bool throws(Action action) {
  try {
    action();
  } catch (const Error&) {
    return true;
  }
  return false;
}

/// The test's time limit ends a wait in vain.
template <class Ready> void await(Ready ready) {
  while (!ready()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

/// Runs the situation that the first argument names. With none, lists them.
inline int run_one(const std::map<std::string_view, void (*)()>& situations, char** arguments) {
  if (arguments[1] == nullptr) {
    for (const auto& situation : situations) std::puts(std::string(situation.first).c_str());
    return EXIT_SUCCESS;
  }
  situations.at(arguments[1])();
  return passed;
}

} // namespace ctlpool::test
