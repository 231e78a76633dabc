#include "engine/cached/search/bounded_process.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>
#include <system_error>
#include <utility>

#include <poll.h>
#include <unistd.h>

#include "support/stopwatch.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr double share_of_time = 1.0 / 8;
constexpr double seconds_before_first_turn = 0.1; // a smaller search is not worth a fork
constexpr double shortest_turn = 0.001;           // in seconds; a coarse clock may make it longer
constexpr double longest_turn = 0.01;
constexpr std::string_view end_of_turn = ".";
constexpr char end_of_finding = '!';

std::string text_of(const Exploration& result, FaultKind kind) {
  std::ostringstream text;
  text << static_cast<int>(kind) << ' ' << result.schedule.size();
  for (const Move& move : result.schedule) {
    text << ' ' << move.thread << ' ' << static_cast<int>(move.operation) << ' ' << move.behind
         << ' ' << move.choices.size();
    for (const int answer : move.choices) text << ' ' << answer;
  }
  for (const std::string& note : result.notes) text << ' ' << std::quoted(note);
  return text.str();
}

BoundedProcess::Found found_in(const std::string& written) {
  std::istringstream text(written);
  const auto number = [&] {
    int next = 0;
    text >> next;
    return next;
  };
  BoundedProcess::Found found{.kind = static_cast<FaultKind>(number())};
  found.schedule.resize(number());
  for (Move& move : found.schedule) {
    move = {number(), static_cast<Operation>(number()), {}, number()};
    move.choices.resize(number());
    std::ranges::generate(move.choices, number);
  }
  for (std::string note; text >> std::quoted(note);) found.notes.push_back(note);
  return found;
}

} // namespace

void BoundedProcess::catch_up() {
  if (has_ended_ || budget_.seconds() < seconds_before_first_turn) return;
  while (!has_ended_ && seconds_given_ < share_of_time * budget_.seconds()) give_turn();
}

void BoundedProcess::finish() {
  while (!has_ended_) give_turn();
}

void BoundedProcess::give_turn() {
  constexpr int milliseconds_between_looks = 50;
  if (budget_.spent()) return end();
  const support::Stopwatch turn;
  if (child_ == 0) start();
  else support::write_all(turns_.value().writer.get(), end_of_turn, "a turn");
  std::string answer;
  while (!has_ended_ && answer != end_of_turn) {
    pollfd request{answers_.get(), POLLIN, 0};
    if (poll(&request, 1, milliseconds_between_looks) > 0 && !answers_.read_more(answer)) {
      if (answer.ends_with(end_of_finding)) found_ = found_in(answer.substr(0, answer.size() - 1));
      end();
    }
    if (budget_.spent()) end();
  }
  seconds_given_ += turn.seconds();
}

void BoundedProcess::start() try {
  turns_.emplace();
  support::Pipe answers;
  child_ = support::fork_tied();
  if (child_ == 0) run_as_child(answers.writer.get());
  answers_ = std::move(answers.reader);
} catch (const std::system_error&) { // without a process to spare, a fault only shows later
  has_ended_ = true;
}

void BoundedProcess::run_as_child(int answers) try {
  double start = budget_.seconds();
  const Exploration result = search_([&] {
    // A turn is given ahead of time, so early ones are short.
    if (budget_.seconds() - start < std::clamp(start / 100, shortest_turn, longest_turn))
      return false;
    support::write_all(answers, end_of_turn, "the end of a turn");
    std::string next;
    const bool goes_on = turns_.value().reader.read_more(next);
    start = budget_.seconds();
    return !goes_on;
  });
  if (result.fault)
    support::write_all(answers, text_of(result, result.fault->kind) + end_of_finding, "a fault");
  _exit(0);
} catch (...) { // the full search will run into the same
  _exit(1);
}

void BoundedProcess::end() {
  if (child_ != 0) support::kill_and_reap(std::exchange(child_, 0));
  has_ended_ = true;
}

} // namespace ctlpool::engine::cached
