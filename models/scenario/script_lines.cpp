#include "scenario/script_lines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>
#include <iterator>
#include <sstream>

namespace ctlpool::scenario {
namespace {

constexpr std::size_t longest_name = 32;
constexpr std::string_view arrow = "->";
constexpr auto priority_word = std::to_array<std::string_view>({"priority"});
constexpr auto within_word = std::to_array<std::string_view>({"within"});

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
      schedules(action) || sets_a_timer_policy(action) || reads_a_timer_policy(action);
  if (needs_the_scheduler && pool.queue != QueueKind::delay)
    refuse(written, R"(that needs the scheduled executor: write queue = "delay" in [pool])");
  if (action == Action::set_policy && pool.policy == Policy::block)
    refuse(written, "the block policy cannot be replaced in a scenario");
}

std::vector<std::string> words_of(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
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

/// Takes "within N" off the end of a step.
int take_time_out(std::vector<std::string>& words, const WrittenStep& written,
                  const StepForm& form) {
  const auto is_within = [](const std::string& word) {
    return support::find_keyword(word, within_word).has_value();
  };
  const Argument argument = form.syntax.argument; // which may itself be named "within"
  const std::size_t first = argument == Argument::none || argument == Argument::tasks ? 1 : 2;
  if (words.size() <= first) return Step::no_time_out;
  const auto found = std::find_if(words.begin() + static_cast<int>(first), words.end(), is_within);
  if (found == words.end()) return Step::no_time_out;
  if (!form.may_be_timed) refuse(written, fmt::format("'{}' has no time-out", form.name));
  if (words.end() - found != 2) refuse(written, "'within' takes one number of ticks");
  const int ticks = read_number(words.back(), 0, max_ticks, written.place);
  words.erase(found, words.end());
  return ticks;
}

Answer read_answer(const std::string& word, const WrittenStep& written, const StepForm& form) {
  const Values values = form.answers.values();
  if (values == Values::keep_alive_times)
    return number(support::require_keyword("result", word, keep_alive_names, written.place));
  std::vector<std::string_view> choices;
  for (std::size_t index = 0; index < answer_words.size(); ++index) {
    if (!form.answers.has(word_at(index))) continue;
    if (support::find_keyword(word, answer_words) == index) return word_at(index);
    choices.push_back(answer_words.at(index));
  }
  if (values == Values::tasks) return Answer::unstated;
  if (values == Values::numbers) {
    if (std::isalpha(static_cast<unsigned char>(word[0])) == 0)
      return number(read_number(word, 0, INT_MAX, written.place));
    choices.emplace_back("a number");
  }
  if (choices.empty()) refuse(written, fmt::format("'{}' gives no result", form.name));
  refuse(written, fmt::format("'{}' never gives {}, only {}", form.name, support::quote(word),
                              fmt::join(choices, ", ")));
}

/// What follows the arrow.
void read_stated(std::string text, const WrittenStep& written, Line& line) {
  auto& answers = line.step.stated.any_of;
  const auto count = static_cast<std::size_t>(std::ranges::count(text, '|')) + 1;
  check_count(count, answers.size(), "results for one step", written.place);
  std::istringstream stream(text += '|');
  std::size_t last = count;
  for (std::string choice; std::getline(stream, choice, '|');) {
    const std::vector<std::string> words = words_of(choice);
    if (words.size() != 1) refuse(written, "'->' takes a result, or several with '|' between them");
    const Answer answer = read_answer(words[0], written, form_of(line.step.action));
    if (answer == Answer::unstated) line.stated_tasks.push_back(words[0]);
    else answers.at(--last) = answer;
  }
  std::reverse(answers.begin() + static_cast<int>(last), answers.begin() + static_cast<int>(count));
}

void read_arguments(const std::vector<std::string>& words, const WrittenStep& written, Line& line) {
  const StepForm& form = form_of(line.step.action);
  const Syntax& syntax = form.syntax;
  if (syntax.argument == Argument::tasks) {
    line.batch.assign(words.begin() + 1, words.end());
    for (const std::string& name : line.batch) check_name(name, line.place);
    line.step.numbers[0] = static_cast<int>(line.batch.size());
    return;
  }
  const std::size_t first_number = syntax.argument == Argument::none ? 1 : 2;
  if (words.size() != first_number + syntax.numbers)
    refuse(written, fmt::format("'{}' takes {}", form.name, syntax.in_words));
  if (syntax.argument == Argument::size) {
    // A size below zero is a slip, unless the point is that the pool refuses it.
    const int least = line.step.stated.allows(Answer::refused) ? -max_pool_size : 0;
    line.step.argument = read_number(words[1], least, max_pool_size, line.place);
  } else if (syntax.argument == Argument::keyword) {
    line.step.argument =
        static_cast<int>(support::require_keyword("value", words[1], syntax.keywords, line.place));
  } else if (syntax.argument != Argument::none) {
    check_name(words[1], line.place);
    line.name = words[1];
  }
  for (std::size_t number = 0; number < syntax.numbers; ++number)
    line.step.numbers.at(number) =
        read_number(words[first_number + number], syntax.least.at(number), syntax.most, line.place);
}

Line read_step(const WrittenStep& written, const PoolSettings& pool) {
  const support::Place place = written.place;
  const std::size_t end = written.text.find(arrow);
  std::vector<std::string> words = words_of(written.text.substr(0, end));
  if (words.empty()) throw support::InputError(place, "a step is empty");
  const auto action =
      static_cast<Action>(support::require_keyword("step", words[0], action_names, place));
  check_fit(written, action, pool);
  Line line{{action}, {}, place};
  if (end != std::string::npos) read_stated(written.text.substr(end + arrow.size()), written, line);
  line.step.within = take_time_out(words, written, form_of(action));
  if (hands_over(action)) line.step.priority = take_priority(words, written, pool);
  read_arguments(words, written, line);
  if (action == Action::set_policy && pool.queue == QueueKind::delay &&
      (line.step.argument == static_cast<int>(Handler::caller_runs) ||
       line.step.argument == static_cast<int>(Handler::discard_oldest)))
    refuse(written, "the policy must be abort or discard with a delay queue, which is never full");
  if (action == Action::misuse && line.step.argument == static_cast<int>(Misuse::zero_period))
    check_fit(written, Action::schedule_at_fixed_rate, pool);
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
  if (script.is_open)
    check_count(script.steps.size(), max_calls_in_a_menu, "calls in 'any'", script.place);
  Lines lines;
  for (const WrittenStep& step : script.steps) {
    if (!script.is_open && !lines.empty() && lines.back().step.action == Action::raise)
      throw support::InputError(step.place, support::quote(step.text) +
                                                " comes after 'throw' and would never run");
    lines.push_back(read_step(step, pool));
  }
  return lines;
}

} // namespace ctlpool::scenario
