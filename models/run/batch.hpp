#pragma once

#include <functional>
#include <span>
#include <string>

#include "run/job.hpp"
#include "run/record.hpp"
#include "support/resources.hpp"

namespace ctlpool::run {

struct BatchSettings {
  /// `jobs` searches run at once, or one with that many cores. Each gets the whole of the limits.
  engine::Settings search{.jobs = support::usable_cores()};
  Shard shard{}; // its index and count
  double grace_seconds = 5;
  std::function<std::string()> status{}; // for a terminal, in place of the first search's progress
};

/// Runs this shard's jobs, in other processes, and delivers a record for each in the jobs'
/// order. After Ctrl-C or SIGTERM the rest are incomplete. Shows progress on a terminal.
void run_batch(std::span<const Job> jobs, const BatchSettings& settings,
               const std::function<void(Record)>& deliver);

} // namespace ctlpool::run
