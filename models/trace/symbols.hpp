#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "support/object_names.hpp"
#include "trace/trace.hpp"

namespace ctlpool::trace {

/// A symbol or the name of a type, as C++ spells it.
std::string demangled(const char* symbol);

/// Whether frames in this source file of a module belong in a trace.
using SourceFilter = std::function<bool(std::string_view file)>;

/// A call stack in the terms of the source.
struct Site {
  std::vector<SourceFrame> frames{}; // the wanted functions, inlined ones too, outermost first
  std::string callee{};              // the unwanted function that the innermost of them called,
  std::vector<support::ObjectName> objects{}; // and what it gave to that call
};

Site symbolise(const engine::CallStack& stack, const SourceFilter& wanted);

} // namespace ctlpool::trace
