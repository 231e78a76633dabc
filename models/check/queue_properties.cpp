// queue-order, for each call of the scenario's own queue: its result and what the queue then holds
// must be those of a plain list with that capacity. Ranks are in companion_properties.cpp.

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/monitor.hpp"
#include "ctlpool/work_queue.hpp"

namespace ctlpool::check {

void Monitor::queue_made(const void* queue) { own_queue_ = queue; }

void Monitor::on_queue_call(const void* queue, QueueCall call, TaskId id) {
  if (queue != own_queue_) return; // a user's has rules of its own
  if (scenario_.pool.queue == scenario::QueueKind::synchronous) return judge_hand_off(call, id);
  if (!state_.line.is_known()) {
    fail_on([this] { return compare_line(); });
    return;
  }
  const bool is_full = state_.line.size >= queue_capacity();
  switch (call) {
  case QueueCall::offer:
    require_of_queue(!is_full, "takes", id, "it is full");
    state_.line.push(id);
    break;
  case QueueCall::refusal: return require_of_queue(is_full, "refuses", id, "it has room");
  case QueueCall::poll:
    if (id == TaskId::none)
      return require_of_queue(state_.line.size == 0, "gives", id, "it has one");
    require_of_queue(state_.line.erase(id) == 0, "gives", id, "that is not the first");
    break;
  case QueueCall::removal:
    require_of_queue(state_.line.erase(id) >= 0, "removes", id, "it does not hold that");
    break;
  case QueueCall::miss:
    return require_of_queue(state_.line.place_of(id) < 0, "cannot find", id, "it holds that");
  case QueueCall::part_of_removal: {
    const int place = state_.line.erase(id);
    return require_of_queue(place >= std::exchange(state_.line.removed_up_to, place), "removes", id,
                            "that is out of order");
  }
  case QueueCall::end_of_removal: state_.line.removed_up_to = 0;
  }
  fail_on([this] { return compare_line(); });
}

void Monitor::judge_hand_off(QueueCall call, TaskId id) {
  std::uint8_t& handed_over = state_.run.handed_over;
  const bool has_room = handed_over < std::ranges::count(
                                          state_.pool.threads, Take::waiting,
                                          [](const PoolThreadNote& thread) { return thread.take; });
  if (call == QueueCall::offer) {
    require_of_queue(has_room, "takes", id, "no worker waits for a task");
    ++handed_over;
  } else if (call == QueueCall::refusal) {
    require_of_queue(!has_room, "refuses", id, "a worker waits for a task");
  } else if (call != QueueCall::miss && id != TaskId::none) {
    require_of_queue(handed_over > 0, "gives", id, "none was handed over");
    --handed_over;
  }
}

// A synchronous queue does not list what it has handed over.
std::optional<Complaint> Monitor::stranded_hand_off() const {
  if (state_.run.handed_over == 0) return std::nullopt;
  return Complaint{Property::no_stranded_task,
                   "a task was handed to an idle worker, but that sleeps on"};
}

std::size_t Monitor::queue_capacity() const {
  if (!scenario_.pool.capacity) return unbounded;
  const auto capacity = static_cast<std::size_t>(*scenario_.pool.capacity);
  const bool is_array = scenario_.pool.queue == scenario::QueueKind::array;
  return is_array ? std::min(capacity, scenario::max_tasks) : capacity;
}

void Monitor::require_of_queue(bool holds, std::string_view does, TaskId id,
                               std::string_view though) {
  require(holds, Property::queue_order, [&] {
    return fmt::format("the queue {} {}, though {}", does,
                       id == TaskId::none ? "no task" : names_of({id}).front(), though);
  });
}

bool Monitor::is_in_order(std::span<const TaskId> queued) const {
  const std::span expected = state_.line.tasks();
  if (scenario_.pool.queue != scenario::QueueKind::priority)
    return std::ranges::equal(queued, expected);
  if (!is_open_ || has_extension_) return std::ranges::is_permutation(queued, expected);
  // No script tells which of two equals came first, but the line does.
  const auto priority = [this](TaskId id) {
    const int task = task_with(id);
    return task < 0 ? 0 : terms_of(task).priority;
  };
  std::vector<TaskId> ranked;
  for (const TaskId id : expected)
    ranked.insert(std::ranges::upper_bound(ranked, priority(id), std::greater(), priority), id);
  return std::ranges::equal(queued, ranked);
}

// Since this holds after every change, the line is a function of the model's state.
std::optional<Complaint> Monitor::compare_line() {
  const PoolView view = pool().look();
  if (view.queue_is_corrupt) return pool().stranded_tasks();
  Line& line = state_.line;
  if (line.is_known()) {
    const std::span expected = line.tasks();
    if (!is_in_order(view.queued))
      return Complaint{Property::queue_order,
                       fmt::format("the queue holds [{}], and should hold [{}]",
                                   fmt::join(names_of(view.queued), ", "),
                                   fmt::join(names_of({expected.begin(), expected.end()}), ", "))};
  }
  line.assign(view.queued);
  if (view.room == queue_capacity() - view.queued.size()) return std::nullopt;
  return Complaint{Property::queue_order,
                   fmt::format("the queue holds {} of {} tasks, and says that it has room for {}",
                               view.queued.size(), queue_capacity(), view.room)};
}

} // namespace ctlpool::check
