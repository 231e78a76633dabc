#pragma once

#include <compare>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ctlpool::coverage {

/// A line, or one outcome of a condition, in all instantiations of its template together.
struct Site {
  std::string file; // below executor/include
  std::size_t line = 0;
  int column = 0; // 0 for a line
  int rank = 0;
  std::string kind; // "line", "true" or "false"

  [[nodiscard]] bool is_line() const { return kind == "line"; }
  auto operator<=>(const Site&) const = default;
};

/// Whether each site was reached.
using Reached = std::map<Site, bool>;

struct Audit {
  std::string table;                   // lines and branches reached, by header
  std::vector<std::string> complaints; // gaps without a reason, and reasons without a gap
};

/// Holds what was reached in the headers below `include` against a file of exceptions.
Audit audit(Reached reached, const std::filesystem::path& include,
            const std::filesystem::path& exceptions);

} // namespace ctlpool::coverage
