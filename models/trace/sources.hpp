#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "trace/trace.hpp"

// What a trace takes from the source files that its frames name.
namespace ctlpool::trace {

enum class ObjectKind : std::uint8_t { atomic, lock, condition };

/// The variables of that kind that the frame's line mentions, in order. Debug information does not
/// say which object an operation is on, so this goes by how the frame's file declares its names.
std::vector<std::string> variables_at(const SourceFrame& frame, ObjectKind kind);

/// Adds the lines around each frame.
void add_excerpts(const std::vector<SourceFrame>& frames, Excerpts& excerpts);

} // namespace ctlpool::trace
