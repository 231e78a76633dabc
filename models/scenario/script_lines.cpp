#include "scenario/script_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>
#include <sstream>

namespace ctlpool::scenario {
namespace {

constexpr std::size_t longest_name = 32;
constexpr auto switch_names = std::to_array<std::string_view>({"off", "on"});
constexpr auto priority_word = std::to_array<std::string_view>({"priority"});

void check_name(std::string_view name, support::Place place) {
  const auto fits = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || name.size() > longest_name || !std::ranges::all_of(name, fits))
    throw support::InputError(place,
                              fmt::format("{} is not a name: use 1 to {} of A-Z, a-z, 0-9, _ and -",
                                          support::quote(name), longest_name));
}

int read_number(std::string_view word, int least, int most, support::Place place) {
  int number = 0;
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, number);
  if (stop != end || error != std::errc() || number < least || number > most)
    throw support::InputError(
        place, fmt::format("{} is not a number from {} to {}", support::quote(word), least, most));
  return number;
}

[[noreturn]] void refuse(const WrittenStep& written, std::string_view cause) {
  throw support::InputError(written.place,
                            fmt::format("{}: {}", support::quote(written.text), cause));
}

void check_fit(const WrittenStep& written, Action action, const PoolSettings& pool) {
  const bool needs_the_scheduler =
      action == Action::schedule || is_periodic(action) || sets_a_timer_policy(action);
  if (needs_the_scheduler && pool.queue != QueueKind::delay)
    refuse(written, R"(that needs the scheduled executor: write queue = "delay" in [pool])");
}

/// Takes "priority N" off the end of a step that hands a task over.
int take_priority(std::vector<std::string>& words, const WrittenStep& written,
                  const PoolSettings& pool) {
  if (words.size() < 3 || !support::find_keyword(words[2], priority_word)) return 0;
  if (pool.queue != QueueKind::priority)
    refuse(written, R"(a priority needs queue = "priority" in [pool])");
  if (words.size() != 4) refuse(written, "'priority' takes one number");
  const int priority = read_number(words[3], -max_priority, max_priority, written.place);
  words.resize(2);
  return priority;
}

Line read_step(const WrittenStep& written, const PoolSettings& pool) {
  const support::Place place = written.place;
  std::istringstream stream(written.text);
  std::vector<std::string> words{std::istream_iterator<std::string>(stream), {}};
  if (words.empty()) throw support::InputError(place, "a step is empty");
  const auto action =
      static_cast<Action>(support::require_keyword("step", words[0], action_names, place));
  check_fit(written, action, pool);
  Line line{{action}, {}, place};
  if (hands_over(action)) line.step.priority = take_priority(words, written, pool);

  const Syntax syntax = syntax_of(action);
  const std::size_t first_number = syntax.argument == Argument::none ? 1 : 2;
  if (words.size() != first_number + syntax.numbers)
    refuse(written, fmt::format("'{}' takes {}", name_of(action), syntax.in_words));
  if (syntax.argument == Argument::size) {
    line.step.argument = read_number(words[1], 0, max_pool_size, place);
  } else if (syntax.argument == Argument::on_or_off) {
    line.step.argument =
        static_cast<int>(support::require_keyword("value", words[1], switch_names, place));
  } else if (syntax.argument != Argument::none) {
    check_name(words[1], place);
    line.name = words[1];
  }
  for (std::size_t number = 0; number < syntax.numbers; ++number)
    line.step.numbers.at(number) =
        read_number(words[first_number + number], syntax.least.at(number), syntax.most, place);
  return line;
}

} // namespace

void check_count(std::size_t count, std::size_t limit, std::string_view things,
                 support::Place place) {
  if (count > limit)
    throw support::InputError(place, fmt::format("too many {}: the limit is {}", things, limit));
}

Lines read_script(const WrittenScript& script, const PoolSettings& pool) {
  check_name(script.name, script.place);
  check_count(script.steps.size(), max_steps_in_a_script, "steps in one script", script.place);
  Lines lines;
  for (const WrittenStep& step : script.steps) {
    if (!lines.empty() && lines.back().step.action == Action::raise)
      throw support::InputError(step.place, support::quote(step.text) +
                                                " comes after 'throw' and would never run");
    lines.push_back(read_step(step, pool));
  }
  return lines;
}

} // namespace ctlpool::scenario
