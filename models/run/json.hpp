#pragma once

#include <istream>
#include <string>
#include <string_view>

#include "run/record.hpp"

// The JSON report: see docs/scenarios.md. json.cpp is the one place that knows its fields.
namespace ctlpool::run {

inline constexpr int format_version = 1;

/// One object on one line, without the line's end.
std::string to_json(const Record& record);

/// The same for the HTML page, which also gets the rows of the trace.
std::string to_page_json(const Record& record);

/// Throws std::runtime_error for anything but the text that to_json() writes.
Record record_from_json(std::string_view line);
/// The same in any layout, from a stream whose text has passed require_shallow().
Record next_record(std::istream& in);
/// Throws std::runtime_error if the text is nested more deeply than a report can be.
void require_shallow(std::string_view json);

/// Valid UTF-8 with no control character but the line feed: safe for a terminal and for XML.
std::string printable(std::string_view text);

} // namespace ctlpool::run
