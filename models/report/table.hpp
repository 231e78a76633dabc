#pragma once

#include <span>
#include <string>

#include "report/trace_text.hpp"
#include "run/record.hpp"

// The report for a terminal. Each text ends its last line.
namespace ctlpool::report {

std::string table_head();
std::string table_row(const run::Record& record);

/// Its trace or its outcomes, and what the verdict does not cover.
std::string details(const run::Record& record, const TraceStyle& style = {});

/// All that follows the rows: details where they help, and the totals. It is printable().
std::string table_foot(std::span<const run::Record> records, const TraceStyle& style = {});

} // namespace ctlpool::report
