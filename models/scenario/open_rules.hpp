#pragma once

#include <deque>

#include "scenario/script_lines.hpp"

namespace ctlpool::scenario {

/// Refuses what makes no sense beside an open client, or would keep its search from ending.
/// `scripts` are the scenario's clients and then its tasks, with names looked up. Throws
/// InputError.
void check_open_scripts(const std::deque<Lines>& scripts, const Scenario& scenario);

} // namespace ctlpool::scenario
