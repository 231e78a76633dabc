#pragma once

#include <stop_token>
#include <utility>

#include "check/observed_shim.hpp"

namespace ctlpool::check {

/// The interpreter's callable, with the properties of an extended model round it.
template <class Shim, class Interpreter, bool TakesToken> class WatchedJob {
  using Job = typename Interpreter::Job;

public:
  /// One that must not be run.
  WatchedJob() = default;
  explicit WatchedJob(Job job) : job_(std::move(job)) {}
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

private:
  Job job_;
};

} // namespace ctlpool::check
