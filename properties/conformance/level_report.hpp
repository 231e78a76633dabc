#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "properties/conformance/finding.hpp"

namespace ctlpool::conformance {

/// What `ctlpool conform` says of one level.
struct LevelReport {
  const Finding& finding;
  int level = 0; // 0 if the port failed before any
  double seconds = 0;
  std::uint64_t seed = 0;
  int commands = 0;          // in each script of level 1
  std::size_t scenarios = 0; // of levels 2 and 3

  // Neither ends its last line.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string json() const;
};

} // namespace ctlpool::conformance
