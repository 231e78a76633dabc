#pragma once

#include <array>
#include <cstddef>

#include "scenario/scenario.hpp"

namespace ctlpool::check {

/// On what terms a scenario hands over one task.
struct TaskTerms {
  scenario::Action how{};
  int delay = 0;
  int period = 0; // 0 unless it is periodic
  int last_run = 1;
  int priority = 0;
  bool is_cancellable = false;
  bool is_taken = false;                    // by a step `take`
  bool is_expected = false;                 // a stated result or `never` names it
  const scenario::Script* script = nullptr; // that hands it over,
  std::size_t position = 0;                 // with this step
};

/// The values that a policy can have at some moment of a run.
struct PolicyValues {
  bool can_be_on = false;
  bool can_be_off = false;
};

/// What follows from a scenario's text, for its properties.
struct Terms {
  explicit Terms(const scenario::Scenario& scenario);

  std::array<TaskTerms, scenario::max_tasks> tasks{};
  PolicyValues continue_periodic;
  PolicyValues execute_delayed;
  PolicyValues remove_on_cancel;
  int largest_core = 0;
  int setters = 0; // of a size, the keep-alive time or core_timeout; 2 for one that may repeat
  bool policy_changes = false;
  bool may_discard_oldest = false;
  bool clients_may_be_interrupted = false; // by another thread
};

} // namespace ctlpool::check
