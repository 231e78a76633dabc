#pragma once

#include <cstdint>
#include <vector>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/machine/readiness.hpp"
#include "engine/cached/memo/effects.hpp"

namespace ctlpool::engine::cached {

/// What is known of threads' next steps, by their keys.
///
/// A key starts as the shared part and the thread's own. If a step turns out to need a wider scope,
/// its entry only says so, and leads to a key that has the involved threads too.
class StepMemo {
public:
  using EntryId = std::uint32_t;
  static constexpr EntryId unknown = ~EntryId{0};

  struct Entry {
    Scope scope{};
    Touches leading{};
    Touches touches{};
    EffectId first_effect = 0;
    std::uint32_t effect_count = 0;
    Readiness readiness = Readiness::blocked;
    bool needs_wider_scope = false; // which is `scope`; the other fields say nothing
    bool must_run = false;          // no effect describes it
    bool is_settled = false;        // it is a load that is taken early, and has one effect
    bool may_end = false;
    std::uint8_t most_started = 0;
  };

  /// Where the entry of a step is, or belongs.
  struct Place {
    Word key;
    Scope scope;
    EntryId entry;
  };

  explicit StepMemo(std::size_t most_bytes)
      : parts(most_bytes), ids_(most_bytes, support::Sharing::this_process) {}

  [[nodiscard]] const Entry& operator[](EntryId id) const { return entries_[id]; }

  [[nodiscard]] Place find(const Parts& state, std::uint32_t mover) const {
    Place place{key_of(Word{state.shared} << 32U | state.owns[mover]), {}, unknown};
    for (;;) {
      place.entry = ids_.find(place.key).value_or(unknown);
      if (place.entry == unknown || !entries_[place.entry].needs_wider_scope) return place;
      widen(place, state, mover, entries_[place.entry].scope);
    }
  }

  /// `place` must be empty, and the entry's scope must cover its scope.
  EntryId add(Place place, const Parts& state, std::uint32_t mover, const Entry& entry) {
    if (entry.scope != place.scope) {
      put(place.key, {.scope = entry.scope, .needs_wider_scope = true});
      widen(place, state, mover, entry.scope);
    }
    return put(place.key, entry);
  }

  PartTable parts;
  Effects effects{parts};

private:
  static Word key_of(Word value) { return std::max<Word>(Hasher::of(value), 1); }

  void widen(Place& place, const Parts& state, std::uint32_t mover, const Scope& scope) const {
    for (std::uint32_t position = 0; position < state.count; ++position) {
      if (position != mover) place.key += scope.share_of(parts.own(state.owns[position]));
    }
    place.key = key_of(place.key);
    place.scope = scope;
  }

  EntryId put(Word key, const Entry& entry) {
    const auto id = static_cast<EntryId>(entries_.size());
    entries_.push_back(entry);
    ids_.put(key, id);
    return id;
  }

  StateTable ids_;
  std::vector<Entry> entries_;
};

} // namespace ctlpool::engine::cached
