#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "trace/trace.hpp"

namespace ctlpool::trace {

/// A symbol or the name of a type, as C++ spells it.
std::string demangled(const char* symbol);

/// Whether frames in this source file of a module belong in a trace.
using SourceFilter = std::function<bool(std::string_view file)>;

/// The functions on a call stack, inlined ones included, outermost first. `callee` receives the
/// name of the unwanted function that the innermost of them called.
std::vector<SourceFrame> symbolise(const engine::CallStack& stack, const SourceFilter& wanted,
                                   std::string* callee = nullptr);

} // namespace ctlpool::trace
