#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "ctlpool/queues.hpp"
#include "properties/sequential/property.hpp"
#include "properties/sequential/waiters.hpp"

namespace ctlpool::sequential {

/// A task is its number, and each call's result is a word.
struct QueueModel {
  std::size_t capacity = 0;
  std::vector<int> tasks{};
  int offered = 0;
  int takers = 0;
  bool takers_are_timed = false; // all or none, since the queue may choose any of them
  std::string result{};
  conformance::Names takers_results{};
};

struct QueueSubject {
  std::unique_ptr<WorkQueue> queue;
  Waiters takers{};
};

class QueueCommand : public rc::state::Command<QueueModel, QueueSubject> {
public:
  explicit QueueCommand(const QueueModel& model)
      : kind_(static_cast<Kind>(std::max(0, pick(names.size() + extra_offers) - extra_offers))),
        task_(kind_ == Kind::remove ? std::max(1, model.offered + 1 - pick(8)) : 0) {}

  void checkPreconditions(const Model& model) const override {
    if (kind_ == Kind::take || kind_ == Kind::take_timed)
      RC_PRE(model.takers == 0 || model.takers_are_timed == (kind_ == Kind::take_timed));
  }

  void apply(Model& model) const override {
    model.result.clear();
    model.takers_results.clear();
    const auto release_takers = [&](const char* result) {
      model.takers_results.assign(std::exchange(model.takers, 0), result);
    };
    switch (kind_) {
    case Kind::offer: return offer(model);
    case Kind::poll: model.result = pop(model, "none"); break;
    case Kind::take_at_once: model.result = pop(model, "timed out"); break;
    case Kind::take_interrupted: model.result = "interrupted"; break;
    case Kind::take:
    case Kind::take_timed: return take(model);
    case Kind::time_passes: return model.takers_are_timed ? release_takers("timed out") : void();
    case Kind::interrupt_takers: return release_takers("interrupted");
    case Kind::remove:
      model.result = std::erase(model.tasks, task_) > 0 ? std::to_string(task_) : "none";
      break;
    case Kind::remove_even:
      for (const int task : model.tasks) model.result += task % 2 == 0 ? std::to_string(task) : "";
      std::erase_if(model.tasks, [](int task) { return task % 2 == 0; });
      break;
    }
  }

  void run(const Model& before, Sut& subject) const override {
    const Model model = nextState(before);
    RC_ASSERT(perform(subject, model.offered) == model.result);
    RC_ASSERT(subject.takers.monitor.await_rest().events == model.takers_results);
    RC_ASSERT(!WatchedShim::Thread::interrupted());
    std::vector<int> held;
    for (const TaskId id : subject.queue->ids()) held.push_back(static_cast<int>(id));
    RC_ASSERT(held == model.tasks);
    RC_ASSERT(subject.queue->size() == model.tasks.size());
    RC_ASSERT(subject.queue->remaining_capacity() == model.capacity - model.tasks.size());
  }

  void show(std::ostream& out) const override {
    out << names.at(static_cast<std::size_t>(kind_));
    if (kind_ == Kind::remove) out << ' ' << task_;
  }

private:
  enum class Kind : std::uint8_t {
    offer,
    poll,
    take_at_once,
    take_interrupted,
    take,
    take_timed,
    time_passes,
    interrupt_takers,
    remove,
    remove_even,
  };
  static constexpr auto names =
      std::to_array({"offer", "poll", "take(0)", "interrupt self, take", "take", "take(1 s)",
                     "1 s passes", "interrupt the takers", "remove", "remove the even tasks"});
  static constexpr int extra_offers = 9; // so that the queue fills, wraps round and grows

  static std::string pop(Model& model, const char* if_empty) {
    if (model.tasks.empty()) return if_empty;
    const int task = model.tasks.front();
    model.tasks.erase(model.tasks.begin());
    return std::to_string(task);
  }

  static void offer(Model& model) {
    const int task = ++model.offered;
    model.result = model.takers > 0 || model.tasks.size() < model.capacity ? "taken" : "kept";
    if (model.takers > 0) {
      --model.takers;
      model.takers_results = {std::to_string(task)};
    } else if (model.result == "taken") {
      model.tasks.push_back(task);
    }
  }

  void take(Model& model) const {
    model.takers_are_timed = kind_ == Kind::take_timed;
    if (model.tasks.empty()) ++model.takers;
    else model.takers_results = {pop(model, "")};
  }

  static std::string describe(const Task& task) {
    return task ? std::to_string(static_cast<int>(task.id())) : "none";
  }
  static std::string describe(const Taken& taken) {
    return taken.task ? describe(taken.task) : taken.timed_out ? "timed out" : "interrupted";
  }

  static std::string offer(WorkQueue& queue, int number) {
    Task task = [] {};
    WatchedShim::next_id = static_cast<TaskId>(number);
    task.identify<WatchedShim>();
    const bool taken = queue.offer(task);
    RC_ASSERT(taken == !task);
    return taken ? "taken" : "kept";
  }

  std::string perform(Sut& subject, int offered) const {
    using std::chrono::seconds;
    WorkQueue& queue = *subject.queue;
    const auto is_even = [](Task& task) { return static_cast<int>(task.id()) % 2 == 0; };
    const Duration wait = kind_ == Kind::take ? forever : Duration(seconds(1));
    std::string removed;
    switch (kind_) {
    case Kind::offer: return offer(queue, offered);
    case Kind::poll: return describe(queue.poll());
    case Kind::take_interrupted: WatchedShim::Thread::current().interrupt(); [[fallthrough]];
    case Kind::take_at_once: return describe(queue.take(seconds(0)));
    case Kind::remove: return describe(queue.remove(static_cast<TaskId>(task_)));
    case Kind::take:
    case Kind::take_timed:
      subject.takers.start([&queue, wait] { return describe(queue.take(wait)); });
      break;
    case Kind::time_passes: subject.takers.monitor.advance(seconds(1)); break;
    case Kind::interrupt_takers: subject.takers.interrupt_all(); break;
    case Kind::remove_even:
      for (const Task& task : queue.remove_if(is_even)) removed += describe(task);
      break;
    }
    return removed;
  }

  Kind kind_;
  int task_;
};

template <scenario::QueueKind Kind> void queue_follows_its_model() {
  using scenario::QueueKind;
  QueueModel model;
  if (Kind != QueueKind::synchronous) model.capacity = 1 + pick(9);
  if (Kind == QueueKind::linked && pick(2) == 0) model.capacity = unbounded;
  QueueSubject subject{Kind == QueueKind::array    ? array_queue<WatchedShim>(model.capacity)
                       : Kind == QueueKind::linked ? linked_queue<WatchedShim>(model.capacity)
                                                   : synchronous_queue<WatchedShim>()};
  check_commands<QueueCommand>(model, subject);
}

} // namespace ctlpool::sequential
