#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "ctlpool/task.hpp"

namespace ctlpool::detail {

/// First in, first out storage for the queues. It grows on demand and shrinks once it is drained.
class TaskRing {
public:
  explicit TaskRing(std::size_t reserved) : slots_(reserved), reserved_(reserved) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  Task& operator[](std::size_t index) {
    const std::size_t slot = head_ + index;
    return slots_[slot < slots_.size() ? slot : slot - slots_.size()];
  }

  /// Leaves the task with the caller if it runs out of memory.
  void push(Task& task) {
    if (size_ == slots_.size()) resize(2 * size_);
    (*this)[size_++] = std::move(task);
  }

  Task pop() { return extract(0); }

  Task extract(std::size_t index) {
    Task task = std::move((*this)[index]);
    for (; index > 0; --index) (*this)[index] = std::move((*this)[index - 1]);
    if (++head_ == slots_.size()) head_ = 0;
    truncate(size_ - 1);
    return task;
  }

  std::vector<Task> extract_if(bool (*matches)(Task&)) {
    std::vector<Task> extracted;
    extracted.reserve(size_);
    std::size_t kept = 0;
    for (std::size_t index = 0; index < size_; ++index) {
      if (matches((*this)[index])) extracted.push_back(std::move((*this)[index]));
      else (*this)[kept++] = std::move((*this)[index]);
    }
    truncate(kept);
    return extracted;
  }

private:
  static constexpr std::size_t most_spare_slots = 4096;

  void resize(std::size_t slot_count) {
    std::vector<Task> slots(slot_count);
    for (std::size_t index = 0; index < size_; ++index) slots[index] = std::move((*this)[index]);
    slots_.swap(slots);
    head_ = 0;
  }

  void truncate(std::size_t size) {
    size_ = size;
    if (size_ != 0) return;
    head_ = 0;
    if (slots_.size() <= reserved_ + most_spare_slots) return;
    slots_.resize(reserved_ + most_spare_slots);
    slots_.shrink_to_fit();
  }

  std::vector<Task> slots_;
  std::size_t reserved_;
  std::size_t head_ = 0;
  std::size_t size_ = 0;
};

} // namespace ctlpool::detail
