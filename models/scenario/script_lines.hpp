#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/scripts.hpp"

// One script by itself, before the names in it are looked up.
namespace ctlpool::scenario {

/// A step whose tasks, gate or client are still known by name.
struct Line {
  Step step;
  std::string name;
  support::Place place;
  std::vector<std::string> batch{};        // of an invoke_all or invoke_any
  std::vector<std::string> stated_tasks{}; // which fill the first places of `step.stated`
};

using Lines = std::vector<Line>;

/// Throws InputError, also for a step that does not go with such a pool.
Lines read_script(const WrittenScript& script, const PoolSettings& pool);

/// Throws InputError if `count` is above `limit`.
void check_count(std::size_t count, std::size_t limit, std::string_view things,
                 support::Place place);

} // namespace ctlpool::scenario
