#pragma once

#include "scenario/scenario.hpp"

namespace ctlpool::sweep {

/// Whether every script ends on any correct pool, so that a hang can only be the pool's fault. It
/// reads the scenario alone, never a run, and errs towards false. docs/sweep.md states the rule.
bool must_end(const scenario::Scenario& scenario);

} // namespace ctlpool::sweep
