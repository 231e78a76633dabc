#pragma once

#include <span>
#include <string>

#include "races/catalogue.hpp"

// The catalogue for its readers. Each text ends its last line.
namespace ctlpool::races {

/// A race a line, for a terminal.
std::string listing(std::span<const Race> races);

std::string json_line(const Race& race);

/// Why the line exists, the change and the scenario, for a terminal.
std::string account(const Race& race);

/// The tables and entries of docs/races.md.
std::string markdown(std::span<const Race> races);

} // namespace ctlpool::races
