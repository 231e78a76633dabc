#include <algorithm>
#include <bit>

#include "engine/cached/abi/program_abi.hpp"
#include "engine/cached/machine.hpp"

// A clock that only went forward would make a new state of every turn of a polling loop. But the
// program can only compare the clock with the timestamps that it still holds, so the clock never
// needs to be more than one era past the newest of those.
namespace ctlpool::engine::cached {
namespace {

/// The era that a number would be a timestamp of, in any usual unit; negative if none.
double era_of(double number) {
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    const double era = (number / per_second - first_second) / era_seconds + 0.5;
    if (era >= 0 && era <= era_count) return era;
  }
  return -1;
}

} // namespace

std::optional<Word> Machine::newest_timestamp() {
  const HostScope host;
  double newest = -1;
  const auto consider = [&](Word value) {
    newest = std::max(
        {newest, era_of(static_cast<double>(value)), era_of(std::bit_cast<double>(value))});
  };
  for_each_word_of_threads(consider);
  for (const Block& block : heap_.blocks()) {
    if (block.live != 0) std::for_each_n(at(block.start), block.word_count(), consider);
  }
  return newest >= 0 ? std::optional(static_cast<Word>(newest)) : std::nullopt;
}

void Machine::set_clock(Address clock, Word era) {
  if (era >= era_count)
    reach_limit("the end of the clock: the program takes ever newer timestamps while it keeps "
                "older ones");
  before_write(heap_.find(clock), clock, word_size);
  *at(clock) = era;
}

void Machine::pass_time(Address clock) {
  const bool matters = facts_.has(Habit::reads_clock);
  begin(matters ? Mover::neither : Mover::both, {.operation = Operation::sleep});
  if (matters) {
    const std::optional<Word> newest = newest_timestamp();
    set_clock(clock, newest ? *newest + 1 : 0);
  }
  finish(Operation::sleep, 0);
}

Word Machine::read_clock(Address clock) {
  facts_.learn(Habit::reads_clock);
  begin(Mover::neither, {.operation = Operation::read_clock});
  Word era = 0;
  if (const std::optional<Word> newest = newest_timestamp())
    era = *at(clock) > *newest || choose(2) == 1 ? *newest + 1 : *at(clock);
  set_clock(clock, era);
  finish(Operation::read_clock, 0, era);
  return era;
}

} // namespace ctlpool::engine::cached
