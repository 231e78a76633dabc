#include "builder/directives.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <string_view>

namespace ctlpool::builder {
namespace {

constexpr std::string_view blanks = " \t";

/// The text on both sides of a word, without the blanks next to it.
struct Occurrence {
  std::string_view before;
  std::string_view after;
  std::size_t end;
};

bool is_in_a_word(std::string_view text, std::size_t at) {
  return at < text.size() &&
         (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_');
}

std::string_view trim_start(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<Occurrence> occurrences(std::string_view text, std::string_view word) {
  std::vector<Occurrence> found;
  for (std::size_t at = text.find(word); at != text.npos; at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if (!is_in_a_word(text, at - 1) && !is_in_a_word(text, end))
      found.push_back({trim_end(text.substr(0, at)), trim_start(text.substr(end)), end});
  }
  return found;
}

/// A comment may hide the # or its digraph.
bool may_start_a_directive(std::string_view before) {
  return before.ends_with('#') || before.ends_with("%:") || before.ends_with("*/");
}

std::optional<HeaderName> header_name_at(std::string_view text) {
  const bool is_quoted = text.starts_with('"');
  if (!is_quoted && !text.starts_with('<')) return std::nullopt;
  const std::size_t end = text.find_first_of(is_quoted ? "\"\n" : ">\n", 1);
  if (end == text.npos || text[end] == '\n') return std::nullopt;
  return HeaderName{std::string(text.substr(1, end - 1)), is_quoted};
}

void join_continued_lines(std::string& text) {
  std::erase(text, '\r');
  std::string joined;
  std::size_t from = 0;
  for (std::size_t at = 0; (at = text.find("\\\n", from)) != text.npos; from = at + 2)
    joined.append(text, from, at - from);
  text = joined.append(text, from);
}

bool has_parameters(const Occurrence& define) {
  std::size_t end = 0;
  while (is_in_a_word(define.after, end)) ++end;
  return define.after.substr(end).starts_with('(');
}

void note_test(const Occurrence& test, Directives& directives) {
  if (test.before.ends_with("define")) return; // a stand-in for compilers that have none
  const std::string_view line = test.before.substr(test.before.rfind('\n') + 1);
  const std::vector<Occurrence> macros = occurrences(line, "define");
  if (!test.after.starts_with('(')) {
    // `#ifdef __has_include` tests no header, but `#define HAS __has_include` may.
    directives.tests_by_macro |= !macros.empty() || test.after.starts_with("/*");
    return;
  }
  const auto header = header_name_at(trim_start(test.after.substr(1)));
  // Between angle brackets, a macro's parameters are replaced.
  if (header && (header->is_quoted || std::ranges::none_of(macros, has_parameters)))
    directives.tested.push_back(*header);
  else directives.tests_by_macro = true;
}

} // namespace

Directives directives_in(std::string text) {
  join_continued_lines(text);
  Directives directives;
  for (const char* const word : {"include", "include_next", "import", "embed"}) {
    for (const Occurrence& directive : occurrences(text, word)) {
      if (!may_start_a_directive(directive.before)) continue;
      if (const auto header = header_name_at(directive.after))
        directives.included.push_back(*header);
      else directives.includes_by_macro = true;
    }
  }
  for (const char* const word : {"__has_include", "__has_include_next", "__has_embed"}) {
    for (const Occurrence& test : occurrences(text, word)) note_test(test, directives);
  }
  return directives;
}

std::string without_definitions(std::string text, const std::string& macro) {
  std::vector<std::size_t> ends;
  for (const auto& [before, after, end] : occurrences(text, macro)) {
    constexpr std::string_view define = "define";
    if (before.ends_with(define) &&
        may_start_a_directive(trim_end(before.substr(0, before.size() - define.size()))))
      ends.push_back(end);
  }
  for (; !ends.empty(); ends.pop_back()) text.insert(ends.back(), "_IS_IGNORED");
  return text;
}

} // namespace ctlpool::builder
