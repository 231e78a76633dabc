// A queue that serves the newest task first.
//
//   ctlpool check own_queue.cpp                   violated: the pool can never close
//   ctlpool check own_queue.cpp -- -DPUT_RIGHT    verified

#include <cassert>
#include <ctlpool/ctlpool.hpp>

using ctlpool::Task, ctlpool::TaskId, ctlpool::Wake;
using Shim = ctlpool::NativeShim;

class NewestFirst final : public ctlpool::WorkQueue {
public:
  bool offer(Task& task) override {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    not_empty_.notify_one();
    return true;
  }

  ctlpool::Taken take(ctlpool::Duration timeout) override {
    std::unique_lock lock(mutex_);
    for (const auto deadline = Shim::deadline_after(timeout); tasks_.empty();) {
      const Wake wake = not_empty_.wait(lock, deadline);
      if (wake == Wake::timed_out && tasks_.empty()) return {.timed_out = true};
#ifdef PUT_RIGHT
      // An interrupt is how shutdown() tells an idle worker to look at the pool's state again.
      if (wake == Wake::interrupted && ctlpool::Thread::interrupted()) return {};
#endif
    }
    return {.task = extract(tasks_.end() - 1)};
  }

  Task poll() override {
    const std::lock_guard lock(mutex_);
    return tasks_.empty() ? Task() : extract(tasks_.begin());
  }

  Task remove(TaskId id) override {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(tasks_, id, &Task::id);
    return found == tasks_.end() ? Task() : extract(found);
  }

  std::vector<Task> remove_if(bool (*matches)(Task&)) override {
    const std::lock_guard lock(mutex_);
    std::vector<Task> removed;
    for (Task& task : std::exchange(tasks_, {}))
      (matches(task) ? removed : tasks_).push_back(std::move(task));
    return removed;
  }

  std::vector<TaskId> ids() override {
    const std::lock_guard lock(mutex_);
    std::vector<TaskId> ids;
    for (const Task& task : tasks_) ids.push_back(task.id());
    return ids;
  }

  std::size_t size() override { return ids().size(); }
  std::size_t remaining_capacity() override { return ctlpool::unbounded; }

private:
  Task extract(std::vector<Task>::iterator place) {
    Task task = std::move(*place);
    tasks_.erase(place);
    return task;
  }

  Shim::Mutex mutex_;
  Shim::Condition not_empty_;
  std::vector<Task> tasks_; // under mutex_
};

int main() {
  int done = 0;
  ctlpool::ThreadPoolExecutor pool({.work_queue = std::make_unique<NewestFirst>()});
  pool.execute([&] { ++done; });
  pool.execute([&] { ++done; });
  pool.close();
  assert(done == 2);
}
