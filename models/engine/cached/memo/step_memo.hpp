#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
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
  using Entries = std::array<EntryId, Parts::most_threads>; // by position
  static constexpr EntryId unknown = IdTable::none;

  struct alignas(64) Entry {
    Scope scope{};
    TouchFilter filter{};
    std::uint32_t first_touch = 0;
    std::uint16_t touch_count = 0;
    std::uint16_t leading_count = 0; // those come first
    EffectId first_effect = 0;
    std::uint32_t effect_count = 0;
    Readiness readiness = Readiness::blocked;
    bool needs_wider_scope = false; // which is `scope`; the other fields say nothing
    bool must_run = false;          // no effect describes it
    bool is_settled = false;        // it is a load that is taken early, and has one effect
    std::uint8_t most_started = 0;
  };

  /// Where the entry of a step is, or belongs.
  struct Place {
    Word key;
    Scope scope;
    EntryId entry;
  };

  explicit StepMemo(std::size_t most_bytes) : parts(most_bytes), ids_(most_bytes) {}

  [[nodiscard]] const Entry& operator[](EntryId id) const { return entries_[id]; }

  [[nodiscard]] std::span<const Touch> touches_of(const Entry& entry) const {
    return std::span(touches_).subspan(entry.first_touch, entry.touch_count);
  }
  [[nodiscard]] std::span<const Touch> leading_touches_of(const Entry& entry) const {
    return touches_of(entry).first(entry.leading_count);
  }
  /// The leading ones must come first.
  void add_touches(Entry& entry, std::span<const Touch> touches) {
    entry.filter = filter_of(touches);
    entry.first_touch = static_cast<std::uint32_t>(touches_.size());
    entry.touch_count = static_cast<std::uint16_t>(touches.size());
    entry.leading_count =
        static_cast<std::uint16_t>(std::ranges::count_if(touches, &Touch::is_leading));
    touches_.insert(touches_.end(), touches.begin(), touches.end());
  }

  [[nodiscard]] Place find(const Parts& state, std::uint32_t mover) const {
    const Word key = key_of(state, mover);
    return follow({key, {}, ids_.find(key)}, state, mover);
  }
  /// The same for each thread, but in rounds, so that their waits for memory overlap.
  [[nodiscard]] Entries find_all(const Parts& state) const {
    Entries found{};
    for (std::uint32_t mover = 0; mover < state.count; ++mover) {
      found[mover] = ids_.find(key_of(state, mover));
      if (found[mover] != unknown) __builtin_prefetch(&entries_[found[mover]]);
    }
    for (std::uint32_t mover = 0; mover < state.count; ++mover) {
      found[mover] = follow({key_of(state, mover), {}, found[mover]}, state, mover).entry;
      if (found[mover] != unknown) effects.prefetch(entries_[found[mover]].first_effect);
    }
    return found;
  }

  /// `place` must be empty, and the entry's scope must cover its scope.
  EntryId add(Place place, const Parts& state, std::uint32_t mover, const Entry& entry) {
    if (entry.scope != place.scope) {
      put(place.key, {.scope = entry.scope, .needs_wider_scope = true});
      widen(place, state, mover, entry.scope);
    }
    return put(place.key, entry);
  }

  // Only the real run has the clocks that tell a race from accesses that are ordered.

  /// Whether the step's effects do not serve in this state.
  [[nodiscard]] bool must_run(const Parts& state, std::uint32_t mover, const Entry& entry) const {
    return entry.must_run || state.count + entry.most_started > Parts::most_threads ||
           (!entry.filter.is_empty() &&
            parts.may_race_with_trailing(state, mover, entry.filter, touches_of(entry)));
  }
  /// The positions whose steps, with these entries, could race with each other before they commit.
  [[nodiscard]] ThreadSet racers_in(const Parts& state, std::span<const EntryId> entries) const;

  PartTable parts;
  Effects effects{parts};

private:
  static Word key_of(const Parts& state, std::uint32_t mover) {
    return Hasher::of(Word{state.shared} << 32U | state.owns[mover]);
  }

  [[nodiscard]] Place follow(Place place, const Parts& state, std::uint32_t mover) const {
    while (place.entry != unknown && entries_[place.entry].needs_wider_scope) {
      widen(place, state, mover, entries_[place.entry].scope);
      place.entry = ids_.find(place.key);
    }
    return place;
  }

  void widen(Place& place, const Parts& state, std::uint32_t mover, const Scope& scope) const {
    for (std::uint32_t position = 0; position < state.count; ++position) {
      if (position != mover) place.key += scope.share_of(parts.own(state.owns[position]));
    }
    place.key = Hasher::of(place.key);
    place.scope = scope;
  }

  EntryId put(Word key, const Entry& entry) {
    const auto id = static_cast<EntryId>(entries_.size());
    entries_.push_back(entry);
    ids_.put(key, id);
    return id;
  }

  IdTable ids_;
  std::vector<Entry> entries_;
  std::vector<Touch> touches_;
};

} // namespace ctlpool::engine::cached
