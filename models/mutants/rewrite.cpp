#include "mutants/rewrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <tuple>
#include <vector>

#include "support/input.hpp"

namespace ctlpool::mutants {
namespace {

/// The code of mutant N starts at line (N + 1) times this, so an error's line names its mutant.
constexpr std::size_t lines_for_each = 10'000;

std::string edited(const Mutant& mutant, std::string_view text, Span around) {
  return fmt::format("{}{}{}", text.substr(around.begin, mutant.edited.begin - around.begin),
                     mutant.replacement,
                     text.substr(mutant.edited.end, around.end - mutant.edited.end));
}

std::size_t line_feeds_in(std::string_view text) { return std::ranges::count(text, '\n'); }

std::string prefixed(char sign, std::string_view lines) {
  std::string text;
  while (!lines.empty()) text += fmt::format("{}{}\n", sign, support::take_line(lines));
  return text;
}

/// The whole lines that the span touches, and `more` on each side.
Span lines_around(Span span, std::string_view text, int more) {
  for (int line = 0; line <= more; ++line) {
    if (line > 0 && span.begin > 0) --span.begin;
    while (span.begin > 0 && text[span.begin - 1] != '\n') --span.begin;
    span.end = std::min(text.find('\n', span.end), text.size() - 1) + 1;
  }
  return span;
}

std::string opening_of(const Mutant& mutant, std::size_t number, std::string_view text) {
  const std::string test = fmt::format("::ctlpool_is_on({}, \"{}\")", number, mark_of(number));
  const std::string copy = fmt::format("\n#line {}\n{}\n#line {}\n", (number + 1) * lines_for_each,
                                       edited(mutant, text, mutant.carrier),
                                       line_feeds_in(text.substr(0, mutant.carrier.begin)) + 1);
  if (mutant.form == Form::statements)
    return fmt::format("{{ if ({}) {{ {} }} else {{ ", test, copy);
  return fmt::format("({0} ? {1}({2}) : {1}(", test, mutant.form == Form::condition ? "bool" : "",
                     copy);
}

} // namespace

std::string as_patch(const Mutant& mutant, std::string_view text) {
  constexpr int context_lines = 3;
  const Span lines = lines_around(mutant.edited, text, 0);
  const Span hunk = lines_around(mutant.edited, text, context_lines);
  const auto part = [&](std::size_t from, std::size_t to) { return text.substr(from, to - from); };
  return fmt::format(
             "{0}\n\n--- a/executor/include/ctlpool/{1}\n+++ b/executor/include/ctlpool/{1}\n"
             "@@ -{2},{3} +{2},{4} @@\n",
             mutant.name, mutant.header, line_feeds_in(part(0, hunk.begin)) + 1,
             line_feeds_in(part(hunk.begin, hunk.end)), line_feeds_in(edited(mutant, text, hunk))) +
         prefixed(' ', part(hunk.begin, lines.begin)) +
         prefixed('-', part(lines.begin, lines.end)) + prefixed('+', edited(mutant, text, lines)) +
         prefixed(' ', part(lines.end, hunk.end));
}

std::string with_switches(std::string_view header, std::string_view text,
                          std::span<const Mutant> mutants, const std::set<std::size_t>& left_out) {
  std::vector<std::size_t> outer_first;
  for (std::size_t number = 0; number < mutants.size(); ++number) {
    if (mutants[number].header == header && !left_out.contains(number))
      outer_first.push_back(number);
  }
  std::ranges::sort(outer_first, {}, [&](std::size_t number) {
    const Mutant& mutant = mutants[number];
    return std::tuple(mutant.carrier.begin, text.size() - mutant.carrier.end, mutant.form, number);
  });

  std::string result;
  std::size_t copied = 0;
  std::vector<const Mutant*> open;
  const auto copy_up_to = [&](std::size_t offset) {
    result += text.substr(copied, offset - copied);
    copied = offset;
  };
  const auto close_up_to = [&](std::size_t offset) {
    for (; !open.empty() && open.back()->carrier.end <= offset; open.pop_back()) {
      copy_up_to(open.back()->carrier.end);
      result += open.back()->form == Form::statements ? " } }" : "))";
    }
    copy_up_to(offset);
  };
  for (const std::size_t number : outer_first) {
    close_up_to(mutants[number].carrier.begin);
    result += opening_of(mutants[number], number, text);
    open.push_back(&mutants[number]);
  }
  close_up_to(text.size());
  return result;
}

std::string mark_of(std::size_t mutant) { return fmt::format("<mutant {}>", mutant); }

std::set<std::size_t> mutants_to_blame(std::string_view compiler_message) {
  constexpr std::string_view before_line = ".hpp:";
  std::set<std::size_t> blamed;
  while (!compiler_message.empty()) {
    const std::string_view message = support::take_line(compiler_message);
    const std::size_t at = message.find(before_line);
    if (at == std::string_view::npos || message.find(": error: ") == std::string_view::npos)
      continue;
    std::size_t line = 0;
    std::from_chars(message.begin() + at + before_line.size(), message.end(), line);
    if (line >= lines_for_each) blamed.insert(line / lines_for_each - 1);
  }
  return blamed;
}

} // namespace ctlpool::mutants
