#pragma once

#include <stop_token>
#include <utility>

#include "check/observed_shim.hpp"
#include "ctlpool/priority_queue.hpp"

namespace ctlpool::check {

/// The interpreter's callable, with the properties of an extended model round it.
template <class Shim, class Interpreter, bool TakesToken> class WatchedJob {
  using Job = typename Interpreter::Job;

public:
  /// One that must not be run.
  WatchedJob() = default;
  explicit WatchedJob(Job job, int priority = 0) : job_(std::move(job)), priority_(priority) {}
  WatchedJob(WatchedJob&&) noexcept = default;
  WatchedJob& operator=(WatchedJob&&) = delete;
  ~WatchedJob() {
    if (job_.task() != nullptr) Witness<Shim>()->drop_begins(job_.task());
  }

  const void* operator()() const
    requires(!TakesToken)
  {
    Witness<Shim>()->run_begins(job_.task());
    return job_();
  }

  const void* operator()(const std::stop_token& token) const
    requires TakesToken
  {
    Witness<Shim>()->run_begins(job_.task());
    const typename Interpreter::Token own{token, job_.task()};
    return job_.run(&own);
  }

  /// Inside with_priority, each of the task's steps would be traced to a line of that wrapper.
  [[nodiscard]] int task_priority() const {
    return with_priority(priority_, [] {}).task_priority();
  }

private:
  Job job_;
  int priority_ = 0;
};

} // namespace ctlpool::check
