#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ctlpool/task.hpp"
#include "engine/engine.hpp"

// For tests that run small programs under the Relacy and native engines.
namespace ctlpool::test {

/// An observer that judges nothing, and lets the program talk to the engine.
class Probe final : public engine::Observer {
public:
  void begin_run(engine::Control& control, bool traced) override {
    control_ = &control;
    events.clear();
    traced_runs += traced ? 1 : 0;
  }
  void on_event(const engine::Event& event) override { events.push_back(event); }

  [[nodiscard]] engine::Control& control() const { return *control_; }
  void expect(bool holds, const char* complaint) const {
    if (!holds) control_->fail(1, [complaint] { return std::string(complaint); });
  }
  void record(int subject, int value) const {
    control_->record(subject, static_cast<std::uint8_t>(value));
  }

  std::vector<engine::Event> events; // of the last run
  int traced_runs = 0;

private:
  engine::Control* control_ = nullptr;
};

/// Threads that are joined when it goes out of scope.
template <class Shim> class Threads {
public:
  typename Shim::Thread& start(Task body) {
    auto thread = std::make_unique<typename Shim::Thread>(std::move(body));
    typename Shim::Thread& started = *thread;
    group_.start(thread);
    return started;
  }
  void join() { group_.join_all(); }

private:
  typename Shim::ThreadGroup group_;
};

/// Runs each body on a thread of its own, and waits for them all.
template <class Shim, class... Bodies> void together(Bodies... bodies) {
  Threads<Shim> threads;
  (threads.start(std::move(bodies)), ...);
  threads.join();
}

template <class Body> engine::Program program_of(Body& body) {
  return {.main = [](void* argument) { (*static_cast<Body*>(argument))(); }, .argument = &body};
}

/// One line on how a search ended, to compare and to print.
inline std::string summary(const engine::Exploration& found) {
  if (found.fault) return "fault: " + found.fault->message;
  if (found.coverage == engine::Coverage::cut_short)
    return "cut short by " + found.limit.value().phrase;
  return found.coverage == engine::Coverage::every_schedule ? "every schedule" : "as asked";
}

} // namespace ctlpool::test
