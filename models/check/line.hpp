#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "ctlpool/task.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::check {

/// What the queue should hold, in order. Only an extension's own tasks can outgrow it.
struct Line {
  [[nodiscard]] bool is_known() const { return size <= ids.size(); }
  [[nodiscard]] std::span<const TaskId> tasks() const { return {ids.data(), size}; }

  /// From 0, or -1.
  [[nodiscard]] int place_of(TaskId id) const {
    const auto place = std::ranges::find(tasks(), id) - tasks().begin();
    return place < size ? static_cast<int>(place) : -1;
  }

  void push(TaskId id) {
    if (size < ids.size()) ids.at(size) = id;
    ++size;
  }

  /// Returns the place that it had.
  int erase(TaskId id) {
    const int place = place_of(id);
    if (place >= 0) std::shift_left(ids.begin() + place, ids.begin() + size--, 1);
    return place;
  }

  void assign(std::span<const TaskId> queued) {
    *this = {};
    for (const TaskId id : queued) push(id);
  }

  std::uint32_t size = 0;
  int removed_up_to = 0; // by a remove_if whose tasks are being reported
  std::array<TaskId, scenario::max_tasks> ids{};
};

} // namespace ctlpool::check
