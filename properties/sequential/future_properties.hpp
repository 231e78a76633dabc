#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <variant>

#include "ctlpool/submission.hpp"
#include "properties/sequential/property.hpp"
#include "properties/sequential/waiters.hpp"

namespace ctlpool::sequential {

/// The outcome is what get() ends in, as a word.
struct FutureModel {
  bool task_exists = true;
  bool task_is_running = false;
  bool stop_requested = false;
  std::string outcome = "timed out";
  int waiters = 0;
  bool cancel_succeeded = false;
  conformance::Names threads_results{};

  [[nodiscard]] bool is_done() const { return outcome != "timed out"; }
};

/// A future whose task holds its thread until it is told how to end.
class FutureSubject {
public:
  FutureSubject()
      : submission([this, held = captured] { return body(); }, std::monostate(), stop) {}
  FutureSubject(const FutureSubject&) = delete;
  FutureSubject& operator=(const FutureSubject&) = delete;
  ~FutureSubject() { end_task("value"); }

  void end_task(const std::string& ending) {
    const std::lock_guard lock(mutex_);
    ending_ = ending;
    ended_.notify_all();
  }

  [[nodiscard]] std::string get(Duration timeout, bool move_out = false) const try {
    return move_out ? submission.future.take(timeout) : submission.future.get(timeout);
  } catch (const Abandoned&) {
    return "abandoned";
  } catch (const Cancelled&) {
    return "cancelled";
  } catch (const std::logic_error&) {
    return "moved out";
  } catch (const std::exception& error) { // timed out, interrupted, or the task's own
    return error.what();
  }

private:
  std::string body() {
    threads.monitor.log("began");
    std::unique_lock lock(mutex_);
    while (ending_.empty()) {
      ended_.wait(lock, WatchedShim::deadline_after(forever));
      if (WatchedShim::Thread::interrupted()) threads.monitor.log("task interrupted");
    }
    if (ending_ == "exception") throw std::runtime_error(ending_);
    return ending_;
  }

  WatchedShim::Mutex mutex_;
  WatchedShim::Condition ended_; // under mutex_
  std::string ending_;           // under mutex_

public:
  std::stop_source stop;
  const std::shared_ptr<int> captured = std::make_shared<int>();
  detail::Submission<WatchedShim, std::string> submission;
  Waiters threads; // last, so that they end first
};

class FutureCommand : public rc::state::Command<FutureModel, FutureSubject> {
public:
  void checkPreconditions(const Model& model) const override {
    if (kind_ == Kind::run || kind_ == Kind::drop) RC_PRE(model.task_exists);
    if (kind_ == Kind::task_returns || kind_ == Kind::task_throws) RC_PRE(model.task_is_running);
  }

  void apply(Model& model) const override {
    conformance::Names& results = model.threads_results = {};
    const auto complete = [&](const char* outcome) {
      if (!model.is_done()) model.outcome = outcome;
    };
    switch (kind_) {
    case Kind::wait: ++model.waiters; break;
    case Kind::run:
      model.task_exists = false;
      model.task_is_running = !model.is_done();
      results.emplace_back(model.task_is_running ? "began" : "run returned");
      break;
    case Kind::task_returns:
    case Kind::task_throws:
      model.task_is_running = false;
      results.emplace_back("run returned");
      complete(kind_ == Kind::task_returns ? "value" : "exception");
      break;
    case Kind::cancel:
    case Kind::cancel_interrupt:
      model.cancel_succeeded = !model.is_done();
      if (kind_ == Kind::cancel_interrupt && model.cancel_succeeded) {
        model.stop_requested = true;
        if (model.task_is_running) results.emplace_back("task interrupted");
      }
      complete("cancelled");
      break;
    case Kind::drop:
      model.task_exists = false;
      complete("abandoned");
      break;
    case Kind::take: model.outcome = model.outcome == "value" ? "moved out" : model.outcome; break;
    }
    if (model.is_done())
      results.insert(results.end(), std::exchange(model.waiters, 0), model.outcome);
    std::ranges::sort(results);
  }

  void run(const Model& before, Sut& subject) const override {
    const Model model = nextState(before);
    const auto& future = subject.submission.future;
    const std::chrono::seconds at_once(0);
    switch (kind_) {
    case Kind::wait: subject.threads.start([&subject] { return subject.get(forever); }); break;
    case Kind::run:
      subject.threads.start([&subject] {
        std::exchange(subject.submission.task, {})();
        return "run returned";
      });
      break;
    case Kind::task_returns: subject.end_task("value"); break;
    case Kind::task_throws: subject.end_task("exception"); break;
    case Kind::cancel:
    case Kind::cancel_interrupt:
      RC_ASSERT(future.cancel(kind_ == Kind::cancel_interrupt) == model.cancel_succeeded);
      break;
    case Kind::drop: subject.submission.task = {}; break;
    case Kind::take: RC_ASSERT(subject.get(at_once, /*move_out=*/true) == before.outcome); break;
    }
    RC_ASSERT(subject.threads.monitor.await_rest().events == model.threads_results);
    RC_ASSERT(subject.get(at_once) == model.outcome);
    RC_ASSERT(future.is_done() == model.is_done());
    RC_ASSERT(future.is_cancelled() ==
              (model.outcome == "cancelled" || model.outcome == "abandoned"));
    RC_ASSERT(subject.stop.stop_requested() == model.stop_requested);
    RC_ASSERT((subject.captured.use_count() == 1) == (model.is_done() && !model.task_is_running));
  }

  void show(std::ostream& out) const override { out << names.at(static_cast<std::size_t>(kind_)); }

private:
  enum class Kind : std::uint8_t {
    wait,
    run,
    task_returns,
    task_throws,
    cancel,
    cancel_interrupt,
    drop,
    take,
  };
  static constexpr auto names = std::to_array(
      {"a thread calls get", "a thread runs the task", "the task returns", "the task throws",
       "cancel(false)", "cancel(true)", "drop the task", "take(0)"});

  Kind kind_ = static_cast<Kind>(pick(names.size()));
};

inline void future_follows_its_model() {
  FutureSubject subject;
  // A future has few states, so more commands would only repeat the last.
  const auto commands =
      rc::state::gen::commands(FutureModel(), rc::state::gen::execOneOfWithArgs<FutureCommand>());
  rc::state::runAll(*rc::gen::scale(0.15, commands), FutureModel(), subject);
}

} // namespace ctlpool::sequential
