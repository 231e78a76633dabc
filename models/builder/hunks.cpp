#include "builder/hunks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <span>
#include <vector>

#include "support/input.hpp"

namespace ctlpool::builder {
namespace {

using Lines = std::vector<std::string>;
using Body = std::span<const std::string>; // each line starts with ' ', '-' or '+'

Lines lines_of_file(const std::filesystem::path& path) {
  std::ifstream file(path);
  Lines lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

bool is_change(const std::string& line) { return line.starts_with('-') || line.starts_with('+'); }

/// The text before the change if `other` is '+', and after it if that is '-'.
Lines side_of(Body body, char other) {
  Lines side;
  for (const std::string& line : body) {
    if (!line.starts_with(other)) side.push_back(line.empty() ? line : line.substr(1));
  }
  return side;
}

/// Line numbers.
std::vector<std::size_t> places_of(const Lines& part, const Lines& file) {
  std::vector<std::size_t> places;
  for (std::size_t start = 0; start + part.size() <= file.size(); ++start) {
    if (std::ranges::equal(part, Body(file).subspan(start, part.size())))
      places.push_back(start + 1);
  }
  return places;
}

std::string hunk_for(const Lines& file, const std::string& head, Body body) {
  Body core = body;
  while (!core.empty() && !is_change(core.front())) core = core.subspan(1);
  while (!core.empty() && !is_change(core.back())) core = core.first(core.size() - 1);
  const Lines removed = side_of(core, '+');
  const std::vector<std::size_t> places = places_of(removed, file);
  if (removed.empty() || places.size() != 1 || !places_of(side_of(body, '+'), file).empty())
    return fmt::format("{}\n{}\n", head, fmt::join(body, "\n"));
  return fmt::format("@@ -{0},{1} +{0},{2} @@\n{3}\n", places[0], removed.size(),
                     side_of(core, '-').size(), fmt::join(core, "\n"));
}

/// The count after `mark` in "@@ -7,3 +7 @@", which is 1 if it is left out.
std::size_t count_in(const std::string& head, char mark) {
  const std::size_t end = head.find_first_of(", ", head.find(mark));
  if (end == std::string::npos || head[end] != ',') return 1;
  return std::strtoul(&head[end + 1], nullptr, 10);
}

} // namespace

std::string without_outdated_context(std::string_view patch, const std::filesystem::path& tree) {
  const auto next_line = [&] {
    std::string line(support::take_line(patch));
    if (line.ends_with('\r')) line.pop_back();
    return line;
  };
  std::string result;
  Lines file;
  while (!patch.empty()) {
    const std::string line = next_line();
    if (line.starts_with("+++ ")) {
      const std::string name = line.substr(0, line.find('\t'));
      file = lines_of_file(tree / name.substr(name.find('/') + 1));
    }
    if (!line.starts_with("@@ -")) {
      result += line + '\n';
      continue;
    }
    Lines body;
    for (std::size_t before = 0, after = 0;
         !patch.empty() && (before < count_in(line, '-') || after < count_in(line, '+'));) {
      const std::string& added = body.emplace_back(next_line());
      before += added.starts_with('+') || added.starts_with('\\') ? 0 : 1;
      after += added.starts_with('-') || added.starts_with('\\') ? 0 : 1;
    }
    result += hunk_for(file, line, body);
  }
  return result;
}

} // namespace ctlpool::builder
