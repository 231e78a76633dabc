#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "scenario/scenario.hpp"
#include "support/input.hpp"

// The scenario file format: see docs/scenarios.md.
namespace ctlpool::scenario {

inline constexpr std::size_t max_file_bytes = std::size_t{1} << 20U;

/// Throws InputError. `file` stands in messages, and its stem names the scenario. Clients keep the
/// file's order; tasks are numbered as the clients, and then the tasks, hand them to the pool.
Scenario parse(std::string_view text, const std::string& file);

Scenario load(const std::filesystem::path& file);

/// Text that parse() reads as the same scenario, up to its name and the numbering of its tasks.
std::string to_toml(const Scenario& scenario);

/// `{ a = "ran", b = "rejected" }`
std::string to_toml(const Outcome& outcome);

} // namespace ctlpool::scenario
