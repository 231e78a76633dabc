#pragma once

#include <optional>

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// The time that a program reads. It is kept in a word of the program's, as a number of eras.
///
/// A clock that only went forward would make a new state of every turn of a polling loop. But the
/// program can only compare the clock with the timestamps that it still holds, so the clock never
/// needs to be more than one era past the newest of those.
class Clock : Part {
public:
  using Part::Part;

  void pass_time(Address clock);
  Word read(Address clock);

private:
  [[nodiscard]] std::optional<Word> newest_timestamp();
  void set(Address clock, Word era);
};

} // namespace ctlpool::engine::cached
