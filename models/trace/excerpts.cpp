#include "trace/excerpts.hpp"

#include <algorithm>
#include <fstream>
#include <map>

#include "support/layout.hpp"

namespace ctlpool::trace {
namespace {

constexpr int lines_around = 6;
constexpr std::size_t longest_line = 240;

/// A file that cannot be read has no lines.
const std::vector<std::string>& lines_of(const std::string& path) {
  static std::map<std::string, std::vector<std::string>> files;
  const auto [entry, is_new] = files.try_emplace(path);
  if (!is_new) return entry->second;
  std::ifstream in(support::Layout::of_this_program().source() / path); // unless it is absolute
  for (std::string line; std::getline(in, line);) {
    if (line.ends_with('\r')) line.pop_back();
    entry->second.push_back(line.substr(0, longest_line));
  }
  return entry->second;
}

} // namespace

void add_excerpts(const std::vector<SourceFrame>& frames, Excerpts& excerpts) {
  for (const SourceFrame& frame : frames) {
    const std::vector<std::string>& lines = lines_of(frame.file);
    const int first = std::max(frame.line - lines_around, 1);
    const int last = std::min(frame.line + lines_around, static_cast<int>(lines.size()));
    std::map<int, std::string>& excerpt = excerpts[frame.file];

    for (int line = first; line <= last; ++line) excerpt.try_emplace(line, lines[line - 1]);
  }
}

} // namespace ctlpool::trace
