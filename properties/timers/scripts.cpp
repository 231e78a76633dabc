// Usage: timer-scripts SEED COUNT
// Runs random scripts on the library, and prints each command with its answer after a tab.
// JdkTimers.java gives the same commands to the JDK. Times are in hours, on a manual clock.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <functional>
#include <future>
#include <random>
#include <set>
#include <string>

#include "executor/test/manual_clock.hpp"

namespace ctlpool::timers {
namespace {

using std::chrono::hours;
using Clock = test::ManualShim::Clock;
using Scheduler = BasicScheduledThreadPoolExecutor<test::ManualShim>;

constexpr int commands_in_a_script = 25;

struct Planned : std::exception {};

/// One scheduled executor with one worker. Tasks are numbered in the order of their acceptance.
class Session {
public:
  explicit Session(int core) : pool_(core) { pool_.set_maximum_pool_size(1); }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { pool_.shutdown_now(); }

  [[nodiscard]] int tasks() const { return static_cast<int>(futures_.size()); }

  std::string answer(const std::string& verb, int first, int second, int third) {
    std::string result;
    try {
      result = perform(verb, first, second, third);
    } catch (const RejectedExecution&) {
      result = "rejected";
    } catch (const std::invalid_argument&) {
      result = "invalid";
    }
    while (!is_at_rest()) std::this_thread::yield();
    if (pool_.is_shutdown() && holder_ < 0 && pool_.queue().empty()) pool_.await_termination();
    return result + describe();
  }

private:
  /// A task that throws on its run `last`.
  std::function<void()> counting(int last) {
    return [this, task = tasks(), last, runs = 0]() mutable {
      ran_.push_back(task);
      if (++runs == last) throw Planned();
    };
  }

  std::function<void()> holding() {
    return [this, task = tasks()] {
      ran_.push_back(task);
      holder_ = task;
      while (holder_ == task && !this_thread::is_interrupted()) std::this_thread::yield();
      holder_ = -1;
    };
  }

  std::string keep(Scheduler::ScheduledFuture<void> future) {
    futures_.push_back(std::move(future));
    return "";
  }

  std::string perform(const std::string& verb, int first, int second, int third) {
    if (verb == "schedule") return keep(pool_.schedule(counting(second), hours(first)));
    if (verb == "submit") return keep(pool_.submit(counting(first)));
    if (verb == "hold") return keep(pool_.schedule(holding(), hours(first)));
    if (verb == "rate")
      return keep(pool_.schedule_at_fixed_rate(counting(third), hours(first), hours(second)));
    if (verb == "delay")
      return keep(pool_.schedule_with_fixed_delay(counting(third), hours(first), hours(second)));
    if (verb == "cancel") return fmt::to_string(futures_.at(first).cancel());
    if (verb == "remove") return fmt::to_string(pool_.remove(futures_.at(first)));
    if (verb == "shutdown_now") return shutdown_now();
    if (verb == "advance") Clock::advance(hours(first));
    if (verb == "release") holder_ = -1;
    if (verb == "purge") pool_.purge();
    if (verb == "shutdown") pool_.shutdown();
    if (verb == "continue_periodic")
      pool_.set_continue_existing_periodic_tasks_after_shutdown_policy(first != 0);
    if (verb == "execute_delayed")
      pool_.set_execute_existing_delayed_tasks_after_shutdown_policy(first != 0);
    if (verb == "remove_on_cancel") pool_.set_remove_on_cancel_policy(first != 0);
    return "";
  }

  std::string shutdown_now() {
    std::set<int> returned;
    for (const Task& task : pool_.shutdown_now()) returned.insert(number_of(task.id()));
    pool_.await_termination();
    return fmt::format("[{}]", fmt::join(returned, ", "));
  }

  [[nodiscard]] int number_of(TaskId id) const {
    const auto has_it = [id](const auto& future) { return future.task_id() == id; };
    return static_cast<int>(std::ranges::find_if(futures_, has_it) - futures_.begin());
  }

  std::vector<int> queued() {
    std::vector<int> numbers;
    for (const TaskId id : pool_.queue().ids()) numbers.push_back(number_of(id));
    return numbers;
  }

  /// Each task is done, holds the worker, or waits for the worker or for its time.
  bool is_at_rest() {
    if (holder_ >= 0) return true;
    std::vector<bool> is_due(futures_.size());
    for (int task = 0; task < tasks(); ++task)
      is_due[task] = futures_[task].get_delay().count() <= 0;
    const std::vector<int> waiting = queued();
    for (int task = 0; task < tasks(); ++task) {
      if (std::ranges::count(waiting, task) > 0 ? is_due[task] : !futures_[task].is_done())
        return false;
    }
    return pool_.active_count() == 0;
  }

  static std::string describe(const Scheduler::ScheduledFuture<void>& future) try {
    if (!future.is_done())
      return fmt::to_string(std::chrono::round<hours>(future.get_delay()).count());
    future.get();
    return "returned";
  } catch (const Cancelled&) {
    return "cancelled";
  } catch (const Planned&) {
    return "threw";
  }

  std::string describe() {
    std::vector<std::string> futures;
    for (const auto& future : futures_) futures.push_back(describe(future));
    return fmt::format(" ran [{}] queue [{}] futures [{}] shut down {} terminated {}",
                       fmt::join(std::exchange(ran_, {}), ", "), fmt::join(queued(), ", "),
                       fmt::join(futures, ", "), pool_.is_shutdown(), pool_.is_terminated());
  }

  std::vector<int> ran_; // the worker's, except at rest
  std::atomic<int> holder_ = -1;
  std::vector<Scheduler::ScheduledFuture<void>> futures_;
  Scheduler pool_;
};

/// Tasks with those priorities wait behind one that holds the worker. Each third of them throws.
std::string complete(const std::vector<int>& priorities) {
  ThreadPoolExecutor pool({.work_queue = priority_queue()});
  CompletionService<int> service(pool);
  std::promise<void> gate;
  pool.execute([opened = gate.get_future()] { opened.wait(); });
  for (int task = 0; const int priority : priorities)
    service.submit(with_priority(
        priority, [task = task++] { return task % 3 == 2 ? throw Planned() : task; }));
  std::string order = service.poll() ? "early" : "";
  gate.set_value();
  for (std::size_t left = priorities.size(); left > 0; --left) {
    try {
      order += fmt::format(" {}", service.take().get());
    } catch (const Planned&) {
      order += " threw";
    }
  }
  return order;
}

/// A verb, how often it comes, and the greatest values of its numbers. The least are 0.
struct Verb {
  std::string name;
  int weight;
  std::array<int, 3> most{};
};

const std::vector<Verb> verbs{
    {"schedule", 8, {4, 2}},
    {"submit", 2, {2}},
    {"hold", 2, {2}},
    {"rate", 4, {3, 3, 6}},
    {"delay", 4, {3, 3, 6}},
    {"advance", 10, {3}},
    {"release", 4},
    {"cancel", 5},
    {"remove", 2},
    {"purge", 1},
    {"shutdown", 3},
    {"shutdown_now", 1},
    {"continue_periodic", 3, {2}},
    {"execute_delayed", 2, {1}},
    {"remove_on_cancel", 2, {1}},
};

void run_script(std::mt19937& chance) {
  const auto up_to = [&](int most) { return static_cast<int>(chance() % (most + 1U)); };
  std::vector<const Verb*> urn;
  for (const Verb& verb : verbs) urn.insert(urn.end(), verb.weight, &verb);

  const int core = up_to(1);
  fmt::print("new {}\t\n", core);
  Session session(core);
  for (int command = 0; command < commands_in_a_script; ++command) {
    const Verb& verb = *urn[chance() % urn.size()];
    const bool names_a_task = verb.name == "cancel" || verb.name == "remove";
    if (names_a_task && session.tasks() == 0) continue;
    int first = up_to(names_a_task ? session.tasks() - 1 : verb.most[0]);
    if (verb.name == "schedule") --first; // a negative delay too
    const int second = up_to(verb.most[1]);
    const int third = up_to(verb.most[2]);
    fmt::print("{} {} {} {}\t{}\n", verb.name, first, second, third,
               session.answer(verb.name, first, second, third));
  }

  std::vector<int> priorities(1 + up_to(11));
  for (int& priority : priorities) priority = up_to(4) - 2;
  fmt::print("complete {}\t{}\n", fmt::join(priorities, " "), complete(priorities));
}

} // namespace
} // namespace ctlpool::timers

int main(int count, char** words) try {
  if (count != 3) throw std::invalid_argument("usage: timer-scripts SEED COUNT");
  fmt::print(stderr, "seed {}\n", words[1]);
  ctlpool::timers::Clock::nanos_a_reading = 1; // as the JDK's real clock moves on
  std::mt19937 chance(std::stoul(words[1]));
  for (int left = std::stoi(words[2]); left > 0; --left) ctlpool::timers::run_script(chance);
} catch (const std::exception& error) {
  fmt::print(stderr, "timer-scripts: {}\n", error.what());
  return 2;
}
