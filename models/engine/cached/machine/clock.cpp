#include "engine/cached/machine/clock.hpp"

#include <algorithm>
#include <bit>

#include "engine/cached/base/eras.hpp"
#include "engine/cached/threads/host_scope.hpp"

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

std::optional<Word> Clock::newest_timestamp() {
  const HostScope host;
  double newest = -1;
  const auto consider = [&](Word value) {
    newest = std::max(
        {newest, era_of(static_cast<double>(value)), era_of(std::bit_cast<double>(value))});
  };
  threads_.for_each_word(consider);
  for (const Block& block : memory_.heap.blocks()) {
    if (block.live != 0) std::for_each_n(at(block.start), block.word_count(), consider);
  }
  return newest >= 0 ? std::optional(static_cast<Word>(newest)) : std::nullopt;
}

void Clock::set(Address clock, Word era) {
  if (era >= era_count)
    execution_.reach_limit(
        "the end of the clock: the program takes ever newer timestamps while it keeps "
        "older ones");
  memory_.accesses.before_write(memory_.heap.find(clock), clock, word_size);
  *at(clock) = era;
}

void Clock::pass_time(Address clock) {
  const bool matters = !assumptions_.holds(Assumption::clock_is_unread);
  execution_.begin(matters ? Mover::neither : Mover::both, Operation::sleep);
  if (matters) {
    const std::optional<Word> newest = newest_timestamp();
    set(clock, newest ? *newest + 1 : 0);
  }
  execution_.finish(Operation::sleep, 0);
}

Word Clock::read(Address clock) {
  assumptions_.refute(Assumption::clock_is_unread);
  execution_.begin(Mover::neither, Operation::read_clock);
  Word era = 0;
  if (const std::optional<Word> newest = newest_timestamp())
    era = *at(clock) > *newest || execution_.choose(2) == 1 ? *newest + 1 : *at(clock);
  set(clock, era);
  execution_.finish(Operation::read_clock, 0, era);
  return era;
}

} // namespace ctlpool::engine::cached
