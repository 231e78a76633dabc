#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <list>
#include <span>
#include <utility>
#include <vector>

#include "ctlpool/task.hpp"

namespace ctlpool::detail {

/// First in, first out storage for the queues: a list of blocks, so that growing copies nothing and
/// a removal shifts one block's tasks at most. Some blocks are kept for reuse, and the rest freed.
class TaskList {
public:
  explicit TaskList(std::size_t reserved) : most_spare_blocks_(reserved / largest_block + 8) {
    blocks_.emplace_back(std::min(reserved, largest_block));
    if (reserved <= few) return;
    // Both ends of a full list may lie in blocks that are partly used.
    for (std::size_t room = 0; room < reserved; room += largest_block)
      spare_.emplace_back(std::min(reserved, largest_block));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Leaves the task with the caller if it runs out of memory.
  void push(Task& task) {
    if (blocks_.back().is_full()) grow();
    blocks_.back().append(task);
    ++size_;
  }

  Task pop() {
    Block& block = blocks_.front();
    Task task = std::move(block.slots[block.begin++]);
    --size_;
    // A short queue stays at the start of its block, and so never needs a second one.
    if (size_ < few && &block == &blocks_.back()) block.rewind();
    else if (block.begin == block.end) recycle(blocks_.begin());
    return task;
  }

  /// That task, or an empty one.
  Task extract(TaskId id) {
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      const std::span<Task> tasks = block->tasks();
      const auto found = std::ranges::find(tasks, id, &Task::id);
      if (found == tasks.end()) continue;
      Task task = std::move(*found);
      std::move(std::next(found), tasks.end(), found);
      --block->end;
      --size_;
      merge_around(block);
      return task;
    }
    return {};
  }

  /// Changes nothing if it runs out of memory.
  std::vector<Task> extract_if(bool (*matches)(Task&)) {
    std::vector<Task> extracted;
    extracted.reserve(size_);
    for (auto next = blocks_.begin(); next != blocks_.end();) {
      const auto block = next++;
      const std::span<Task> tasks = block->tasks();
      block->begin = block->end = 0;
      for (Task& task : tasks) {
        if (matches(task)) extracted.push_back(std::move(task));
        else block->append(task);
      }
      merge_into_previous(block);
    }
    if (blocks_.size() > 1 && blocks_.front().tasks().empty()) recycle(blocks_.begin());
    size_ -= extracted.size();
    return extracted;
  }

  std::vector<TaskId> ids() {
    std::vector<TaskId> ids;
    ids.reserve(size_);
    for (Block& block : blocks_)
      std::ranges::transform(block.tasks(), std::back_inserter(ids), &Task::id);
    return ids;
  }

private:
  static constexpr std::size_t few = 4;
  static constexpr std::size_t largest_block = 256;

  struct Block {
    explicit Block(std::size_t room) : slots(room) {}

    [[nodiscard]] bool is_full() const { return end == slots.size(); }
    std::span<Task> tasks() { return std::span(slots).subspan(begin, end - begin); }
    void append(Task& task) { slots[end++].swap(task); }
    void rewind() {
      const std::span<Task> moved = tasks();
      begin = end = 0;
      for (Task& task : moved) append(task);
    }

    std::vector<Task> slots; // empty outside [begin, end)
    std::size_t begin = 0;
    std::size_t end = 0;
  };
  using BlockRef = std::list<Block>::iterator;

  void grow() {
    if (spare_.empty()) blocks_.emplace_back(std::min(2 * size_, largest_block));
    else blocks_.splice(blocks_.end(), spare_, spare_.begin());
  }

  void recycle(BlockRef block) {
    block->begin = block->end = 0;
    if (spare_.size() < most_spare_blocks_) spare_.splice(spare_.begin(), blocks_, block);
    else blocks_.erase(block);
  }

  /// Keeps removals from leaving a long list of blocks that are nearly empty.
  void merge_into_previous(BlockRef block) {
    if (block == blocks_.begin() || block == blocks_.end()) return;
    Block& previous = *std::prev(block);
    if (previous.tasks().size() + block->tasks().size() > previous.slots.size()) return;
    if (previous.begin != 0) previous.rewind();
    for (Task& task : block->tasks()) previous.append(task);
    recycle(block);
  }

  void merge_around(BlockRef block) {
    merge_into_previous(std::next(block));
    if (block->tasks().empty() && blocks_.size() > 1) recycle(block);
    else merge_into_previous(block);
  }

  std::list<Block> blocks_; // at least one, and none is empty unless it is the only one
  std::list<Block> spare_;
  std::size_t size_ = 0;
  const std::size_t most_spare_blocks_;
};

} // namespace ctlpool::detail
