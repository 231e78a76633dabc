#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "measure.hpp"

namespace ctlpool::bench {

inline constexpr std::array<std::string_view, 4> pool_names{"ctlpool", "JDK", "Asio", "oneTBB"};

/// The least speed that the project aims for, relative to the best of the first so many peers.
struct Target {
  double speed;
  std::size_t peers;
};

struct Figure {
  std::string_view unit;
  Target target;
};

struct Row {
  std::string name;
  std::string_view java_name;
  Load load;
  std::vector<Figure> figures;
  std::array<Workload, pool_names.size()> workloads; // null for the JDK, and if a pool has none
};

std::vector<Row> all_rows();

} // namespace ctlpool::bench
