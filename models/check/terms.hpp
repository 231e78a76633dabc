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
  const scenario::Script* script = nullptr; // that hands it over,
  std::size_t position = 0;                 // with this step
};

/// The values that a policy can have at some moment of a run.
struct PolicyValues {
  bool can_be_on = false;
  bool can_be_off = false;
};

/// What follows from a scenario's text, for the properties of an extended model.
struct Terms {
  explicit Terms(const scenario::Scenario& scenario);

  std::array<TaskTerms, scenario::max_tasks> tasks{};
  PolicyValues continue_periodic;
  PolicyValues execute_delayed;
  PolicyValues remove_on_cancel;
};

} // namespace ctlpool::check
