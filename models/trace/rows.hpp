#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trace/trace.hpp"

namespace ctlpool::trace {

/// One line of a trace: a step, or several of one thread.
struct Row {
  std::size_t step = 0; // the last of them, whose thread, ctl and queue the row shows
  std::string text;
  std::optional<SourceFrame> place{};
  bool is_indented = false; // under the scenario's step that it belongs to
};

/// A row for every step.
std::vector<Row> all_rows(std::span<const TraceStep> trace);

/// Leaves out plumbing, and gives one row to a call that no other thread interrupted and to
/// the later rounds of a loop.
std::vector<Row> folded_rows(std::span<const TraceStep> trace);

} // namespace ctlpool::trace
