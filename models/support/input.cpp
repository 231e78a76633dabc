#include "support/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <numeric>
#include <vector>

namespace ctlpool::support {
namespace {

constexpr std::size_t longest_quote = 60;

std::string normalised(std::string_view word) {
  const std::size_t first = word.find_first_not_of(" \t");
  if (first == std::string_view::npos) return {};
  std::string text(word.substr(first, word.find_last_not_of(" \t") - first + 1));
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

std::optional<std::string_view> nearest(std::string_view word, Words choices) {
  const std::string typed = normalised(word.substr(0, longest_quote));
  std::optional<std::string_view> best;
  std::size_t best_distance = std::max<std::size_t>(3, typed.size() / 2);
  for (const std::string_view choice : choices) {
    const std::string spelt = normalised(choice);
    std::size_t distance = edit_distance(typed, spelt);
    // "await_termination" and "core_pool_size" are far from "await" and "core" only by their tails.
    if (spelt.size() > 2 && typed.starts_with(spelt)) distance = std::min<std::size_t>(distance, 2);
    if (distance < best_distance) {
      best = choice;
      best_distance = distance;
    }
  }
  return best;
}

} // namespace

InputError::InputError(Place place, const std::string& cause)
    : std::runtime_error(place.line == 0 ? fmt::format("{}: {}", place.file, cause)
                                         : fmt::format("{}:{}: {}", place.file, place.line, cause)),
      file(place.file), line(place.line), cause(cause) {}

std::string read_file(const std::filesystem::path& path, std::size_t limit) {
  const Place place{path.native()};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rbe"),
                                                             &std::fclose);
  if (!file) throw InputError(place, std::strerror(errno));
  std::string text;
  std::array<char, 1U << 14U> block;
  while (const std::size_t count = std::fread(block.data(), 1, block.size(), file.get())) {
    text.append(block.data(), count);
    if (text.size() > limit)
      throw InputError(place, fmt::format("the file is above the limit of {} KiB", limit >> 10U));
  }
  if (std::ferror(file.get()) != 0) throw InputError(place, std::strerror(errno));
  return text;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  return line;
}

int depth_of_json(std::string_view text) {
  int depth = 0;
  int deepest = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '"') in_string = !in_string;
    else if (in_string) at += letter == '\\' ? 1 : 0;
    else if (letter == ']' || letter == '}') --depth;
    else if (letter == '[' || letter == '{') deepest = std::max(deepest, ++depth);
  }
  return deepest;
}

std::string quote(std::string_view word) {
  std::string text(word.substr(0, longest_quote));
  std::ranges::replace_if(text, [](unsigned char c) { return std::iscntrl(c) != 0; }, '?');
  return fmt::format("'{}{}'", text, word.size() > longest_quote ? "..." : "");
}

std::optional<std::size_t> find_keyword(std::string_view word, Words keywords) {
  const auto found = std::ranges::find(keywords, normalised(word));
  if (found == keywords.end()) return std::nullopt;
  return static_cast<std::size_t>(found - keywords.begin());
}

std::string describe_unknown(std::string_view kind, std::string_view word, Words choices) {
  const std::string unknown = fmt::format("unknown {} {}", kind, quote(word));
  if (const auto meant = nearest(word, choices))
    return fmt::format("{}; did you mean '{}'?", unknown, *meant);
  return choices.empty()
             ? unknown
             : fmt::format("{}; expected one of: {}", unknown, fmt::join(choices, ", "));
}

std::size_t require_keyword(std::string_view kind, std::string_view word, Words keywords,
                            Place place) {
  if (const auto index = find_keyword(word, keywords)) return *index;
  throw InputError(place, describe_unknown(kind, word, keywords));
}

} // namespace ctlpool::support
