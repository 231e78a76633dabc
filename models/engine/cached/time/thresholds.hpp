#pragma once

#include <array>

#include "engine/cached/reduce/assumptions.hpp"
#include "engine/cached/time/zone.hpp"

namespace ctlpool::engine::cached {

/// The bounds that matter to the program, for each pair of sites. A state keeps no others, or each
/// round of a polling loop would be a new one. Like every assumption they are shared by all the
/// processes of a search, which starts over when one is added.
class Thresholds {
public:
  explicit Thresholds(Assumptions& assumptions) : assumptions_(assumptions) {}

  /// The lowest threshold that is not below `bound`.
  [[nodiscard]] Nanoseconds loosen(Nanoseconds bound, TimeSite sites) const;

  /// Says whether it is new.
  bool learn(Nanoseconds bound, TimeSite sites);
  /// Learns from the bounds that an answer rests on. If none is new, all bounds become thresholds.
  void learn_reasons(const Derivations& reasons);

  /// Whether the search may do without these bounds for now. So many come from a polling loop that
  /// has run out of time, and it seldom matters that the loop could not go on.
  bool overlook(const Derivations& reasons);
  /// If any were overlooked, the search starts over, and overlooks no more.
  void stop_overlooking();

  /// Whether states may allow a sleep to have been shorter than it was.
  [[nodiscard]] bool shortens_sleeps() const {
    return shared_->shortens_sleeps != 0 && !keeps_durations();
  }
  void note_shortened_sleep() { assumptions_.learn(shared_->shortens_sleeps, 1); }
  /// Whether only the bounds against the origin are rounded.
  [[nodiscard]] bool keeps_durations() const { return shared_->keeps_durations != 0; }
  void keep_durations() { assumptions_.learn(shared_->keeps_durations, 1); }

private:
  struct List {
    Word is_full;                  // then every bound is a threshold
    std::array<Word, 127> entries; // up to the first 0
  };
  struct Shared {
    Word shortens_sleeps;
    Word keeps_durations;
    Word has_overlooked;
    Word overlooks_nothing;
    Word keeps_all;
    std::array<List, 4096> lists; // pairs of sites that share one only keep more than they need
  };

  [[nodiscard]] List& list_of(TimeSite sites) const {
    return shared_->lists[sites % shared_->lists.size()];
  }

  Assumptions& assumptions_;
  support::Region region_{sizeof(Shared), support::Sharing::with_children};
  Shared* shared_ = region_.as<Shared>();
};

} // namespace ctlpool::engine::cached
