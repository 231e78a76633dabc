// What the runner in include/ctlpool_tests/ asks of the checker around it.

#include <fmt/format.h>

#include <algorithm>

#include "engine/cached/abi/abi.hpp"
#include "engine/cached/abi/memory_abi.hpp"
#include "engine/cached/abi/shadow_abi.hpp"
#include "program/include/ctlpool_tests/host.h"
#include "program/observer.hpp"

using ctlpool::program::ProgramObserver;

extern "C" {

bool ctlpool_offer_test(const char* name, bool is_disabled) noexcept {
  ProgramObserver& observer = ProgramObserver::active();
  if (!observer.spec().test.empty()) return observer.spec().test == name;
  observer.as_host([&] { observer.tests().add({name, is_disabled}); });
  return false;
}

void ctlpool_runner_begins() noexcept { ProgramObserver::active().tests().has_run_a_runner = true; }
void ctlpool_test_begins() noexcept { ProgramObserver::active().tests().has_run_the_test = true; }

void ctlpool_sched_expectation_failed(const char* file, int line, const char* message) noexcept {
  ProgramObserver& observer = ProgramObserver::active();
  // A test may assume that there is memory.
  if (observer.spec().allocation_failures == ctlpool::support::AllocationFailures::handled)
    ctlpool_sched_excuse_stop();
  observer.fail(ctlpool::run::Property::assertions, [&] {
    std::string text = *file == 0 ? "" : fmt::format("{}:{}: ", file, line);
    // Reports give a message one line.
    for (const char letter : std::string_view(message)) {
      const bool is_space = letter == ' ' || letter == '\n' || letter == '\t';
      if (!is_space) text += letter;
      else if (!text.ends_with(' ')) text += ' ';
    }
    return text.substr(0, text.find_last_not_of(' ') + 1);
  });
}

int ctlpool_byte_to_print(const unsigned char* byte) noexcept {
  ctlpool_read(byte, 1);
  return *byte;
}

void ctlpool_demangle(const char* symbol, char* name, std::size_t size) noexcept {
  ctlpool_write(name, size);
  ctlpool_define(name, size);
  std::fill_n(name, size, 0);
  ProgramObserver::active().as_host(
      [&] { ctlpool::trace::demangled(symbol).copy(name, size - 1); });
}
}
