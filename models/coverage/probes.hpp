#pragma once

#include <cstddef>

// What the coverage pass adds to a model, and the meter reads.
namespace ctlpool::coverage {

/// One byte a probe, set once it has been reached. It fills whole pages, so that the meter can map
/// them as shared.
inline constexpr const char* flags_symbol = "coverage_flags";
inline constexpr std::size_t page_size = 4096;

/// A line for each flag: "FILE LINE COLUMN RANK KIND". The kind is "line", "true" or "false", and
/// the rank tells apart conditions that have the same column.
inline constexpr const char* probes_symbol = "coverage_probes";

} // namespace ctlpool::coverage
