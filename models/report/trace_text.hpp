#pragma once

#include <string>

#include "run/result.hpp"

namespace ctlpool::report {

struct TraceStyle {
  bool is_full = false; // every step, with nothing folded
  bool has_colour = false;
};

/// The property, what went wrong, and the steps that lead there, for a terminal. The only control
/// characters in it are line feeds and those of its colours.
std::string trace_text(const trace::Violation& violation, const TraceStyle& style = {});
/// The same under another heading than the property.
std::string trace_text(const std::string& verdict, const trace::Violation& violation,
                       const TraceStyle& style);

} // namespace ctlpool::report
