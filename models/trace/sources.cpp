#include "trace/sources.hpp"

#include <algorithm>
#include <cctype>
#include <fstream>
#include <map>
#include <optional>
#include <utility>

#include "support/layout.hpp"

namespace ctlpool::trace {
namespace {

constexpr int lines_around = 6;
constexpr std::size_t longest_line = 240;

struct SourceFile {
  std::vector<std::string> lines;
  std::map<std::string, ObjectKind, std::less<>> variables;
};

bool is_in_word(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// Words and single marks, up to a comment. `std::mutex` is one word, so no variable is taken for
/// it.
std::vector<std::string_view> tokens_of(std::string_view line) {
  line = line.substr(0, line.find("//"));
  std::vector<std::string_view> tokens;
  while (!line.empty()) {
    const std::string_view rest = line.substr(line.starts_with("std::") ? 5 : 0);
    const std::size_t length =
        std::max<std::size_t>(std::ranges::find_if_not(rest, is_in_word) - line.begin(), 1);
    if (line.front() != ' ' && line.front() != '\t') tokens.push_back(line.substr(0, length));
    line.remove_prefix(length);
  }
  return tokens;
}

std::optional<ObjectKind> kind_of_type(std::string_view word) {
  const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
  if (has("atomic") || has("Atomic")) return ObjectKind::atomic;
  if (word.ends_with("mutex") || word.ends_with("Mutex") || has("mutex_t") || word == "mtx_t")
    return ObjectKind::lock;
  if (has("condition_variable") || has("cond_t") || word == "Condition" || word == "cnd_t")
    return ObjectKind::condition;
  return std::nullopt;
}

/// Reads `std::atomic<int> a{0}, b;` and `std::array<std::mutex, 5> forks;`.
void find_declarations(std::string_view line, SourceFile& file) {
  std::optional<ObjectKind> kind;
  int depth = 0; // of brackets since the line began
  bool expects_name = false;
  for (const std::string_view token : tokens_of(line)) {
    if (token.ends_with("lock_guard") || token.ends_with("ed_lock") ||
        token.ends_with("unique_lock"))
      return;
    if (token == "<" || (kind && (token == "(" || token == "{" || token == "["))) {
      expects_name &= token == "<";
      ++depth;
    } else if (token == ">" || token == ")" || token == "}" || token == "]") {
      depth = std::max(depth - 1, 0);
    } else if (const auto type = kind_of_type(token); type && !expects_name) {
      kind = type;
      expects_name = true;
    } else if (depth == 0 && (token == "," || token == ";" || token == "." || token == "=")) {
      expects_name = kind && token == ",";
      if (token == ";") kind.reset();
    } else if (kind && depth == 0 && is_in_word(token.front()) &&
               std::exchange(expects_name, false)) {
      file.variables.emplace(token, *kind);
    }
  }
}

/// A file that cannot be read has no lines.
const SourceFile& source_file(const std::string& path) {
  static std::map<std::string, SourceFile> files;
  const auto [entry, is_new] = files.try_emplace(path);
  if (!is_new) return entry->second;
  std::ifstream in(support::Layout::of_this_program().source() / path); // unless it is absolute
  for (std::string line; std::getline(in, line);) {
    if (line.ends_with('\r')) line.pop_back();
    find_declarations(line, entry->second);
    entry->second.lines.push_back(line.substr(0, longest_line));
  }
  return entry->second;
}

} // namespace

std::vector<std::string> variables_at(const SourceFrame& frame, ObjectKind kind) {
  const SourceFile& file = source_file(frame.file);
  std::vector<std::string> names;
  if (frame.line < 1 || std::cmp_greater(frame.line, file.lines.size())) return names;
  for (const std::string_view token : tokens_of(file.lines[frame.line - 1])) {
    const auto found = file.variables.find(token);
    if (found != file.variables.end() && found->second == kind &&
        std::ranges::find(names, token) == names.end())
      names.emplace_back(token);
  }
  return names;
}

void add_excerpts(const std::vector<SourceFrame>& frames, Excerpts& excerpts) {
  for (const SourceFrame& frame : frames) {
    const std::vector<std::string>& lines = source_file(frame.file).lines;
    const int first = std::max(frame.line - lines_around, 1);
    const int last = std::min(frame.line + lines_around, static_cast<int>(lines.size()));
    std::map<int, std::string>& excerpt = excerpts[frame.file];

    for (int line = first; line <= last; ++line) excerpt.try_emplace(line, lines[line - 1]);
  }
}

} // namespace ctlpool::trace
