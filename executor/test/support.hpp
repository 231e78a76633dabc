#pragma once

#include <cppunit/extensions/HelperMacros.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <source_location>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "ctlpool/ctlpool.hpp"

namespace ctlpool::test {

using namespace std::chrono_literals;
using Where = std::source_location;

/// Only a test that is failing waits this long.
inline constexpr std::chrono::seconds patience(30);
inline constexpr std::chrono::milliseconds a_moment(5);

inline constexpr auto nothing = [] {};

struct TaskFailure : std::runtime_error {
  TaskFailure() : std::runtime_error("the task failed") {}
};
[[noreturn]] inline int fail() { throw TaskFailure(); }

/// Runs an action when its last copy is destroyed.
inline std::shared_ptr<void> on_destruction(const std::function<void()>& action) {
  return {nullptr, [action](void*) { action(); }};
}

template <class Ready> void eventually(Ready ready, Where where = Where::current()) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!ready()) {
    CppUnit::Asserter::failIf(std::chrono::steady_clock::now() > deadline, "it never happened",
                              {where.file_name(), static_cast<int>(where.line())});
    std::this_thread::sleep_for(100us);
  }
}

/// Holds tasks until it is opened or they are interrupted.
class Gate {
public:
  /// Returns whether the gate opened. An interrupt is cleared and counted.
  bool pass() {
    std::unique_lock lock(mutex_);
    ++arrived;
    try {
      return this_thread::wait_until(opened_, lock, NativeShim::deadline_after(patience),
                                     [this] { return is_open_; });
    } catch (const Interrupted&) {
      ++interrupted;
      return false;
    }
  }

  void open() {
    const std::lock_guard lock(mutex_);
    is_open_ = true;
    opened_.notify_all();
  }

  auto task() {
    return [this] { return pass(); };
  }

  void await_arrivals(int count, Where where = Where::current()) const {
    eventually([&] { return arrived == count; }, where);
  }

  std::atomic<int> arrived = 0;
  std::atomic<int> interrupted = 0;

private:
  std::mutex mutex_;
  NativeShim::Condition opened_;
  bool is_open_ = false;
};

/// Lines that any thread may add to.
class Log {
public:
  void add(const std::string& entry) {
    const std::lock_guard lock(mutex_);
    text_ += (text_.empty() ? "" : "; ") + entry;
  }

  void add(const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const std::exception& known) {
      add(known.what());
    }
  }

  auto task(const char* entry) {
    return [this, entry] { add(entry); };
  }
  auto handler() {
    return [this](const std::exception_ptr& error) { add(error); };
  }

  std::string text() {
    const std::lock_guard lock(mutex_);
    return text_;
  }

private:
  std::mutex mutex_;
  std::string text_;
};

/// Its members outlive the pools of a test, and so all of their tasks.
struct PoolTest : CppUnit::TestFixture {
  /// Keeps that many more workers at the gate.
  void occupy(ThreadPoolExecutor& pool, int workers = 1, Where where = Where::current()) {
    const int expected = gate.arrived + workers;
    for (; workers > 0; --workers) pool.execute(gate.task());
    gate.await_arrivals(expected, where);
  }

  auto counting() {
    return [this] { return ++count; };
  }

  void expect_log(const std::string& expected, Where where = Where::current()) {
    CppUnit::assertEquals(expected, log.text(), {where.file_name(), static_cast<int>(where.line())},
                          "");
  }

  Gate gate;
  Log log;
  std::atomic<int> count = 0;
};

} // namespace ctlpool::test
