#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "report/record.hpp"

// The report for a terminal. Each text ends its last line.
namespace ctlpool::report {

/// "1,234,567"
std::string grouped(std::uint64_t number);

std::string table_head();
std::string table_row(const Record& record);

/// Its trace or its outcomes, and what the verdict does not cover.
std::string details(const Record& record);

/// All that follows the rows: details where they help, and the totals.
std::string table_foot(std::span<const Record> records);

} // namespace ctlpool::report
