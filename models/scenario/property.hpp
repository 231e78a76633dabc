#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ctlpool::scenario {

enum class Property : std::uint8_t {
  ctl_transitions,
  worker_count,
  core_kept,
  task_fate,
  no_stranded_task,
  termination,
  interrupts,
  future_completes,
  hooks,
  no_deadlock,
  no_livelock,
  no_data_race,
  no_leak,
  no_use_after_free,
  no_crash,
  assertions,
  no_uncaught_exception,
  no_uninitialised_read,
  core_within_max,
  no_early_run,
  no_overlap,
  no_run_after_cancel,
  timer_policies,
  queue_order,
  block_policy,
  completions,
  pool_size,
  admission,
  call_results,
  statistics,
  stop_tokens,
};

inline constexpr auto property_names = std::to_array<std::string_view>({"ctl-transitions",
                                                                        "worker-count",
                                                                        "core-kept",
                                                                        "task-fate",
                                                                        "no-stranded-task",
                                                                        "termination",
                                                                        "interrupts",
                                                                        "future-completes",
                                                                        "hooks",
                                                                        "no-deadlock",
                                                                        "no-livelock",
                                                                        "no-data-race",
                                                                        "no-leak",
                                                                        "no-use-after-free",
                                                                        "no-crash",
                                                                        "assertions",
                                                                        "no-uncaught-exception",
                                                                        "no-uninitialised-read",
                                                                        "core-within-max",
                                                                        "no-early-run",
                                                                        "no-overlap",
                                                                        "no-run-after-cancel",
                                                                        "timer-policies",
                                                                        "queue-order",
                                                                        "block-policy",
                                                                        "completions",
                                                                        "pool-size",
                                                                        "admission",
                                                                        "call-results",
                                                                        "statistics",
                                                                        "stop-tokens"});

constexpr std::string_view name_of(Property property) {
  return property_names.at(static_cast<std::size_t>(property));
}

} // namespace ctlpool::scenario
