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
/// its entry is only a signpost, and leads to a key that has the involved threads too.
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
    bool waits_at_a_settled_load = false; // which rests on no other thread
    bool needs_wider_scope = false;       // which is `scope`; only the field above says more
    bool must_run = false;                // no effect describes it
    bool is_settled = false;              // it is a load that is taken early, and has one effect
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

  [[nodiscard]] Place place_of(const Parts& state, std::uint32_t mover) const {
    Place place{key_of_pair(state.shared, state.owns[mover]), {}, unknown};
    while (is_a_signpost(place.entry = ids_.find(place.key))) {
      place.scope = entries_[place.entry].scope;
      place.key = widened(place.key, state, mover, place.scope);
    }
    return place;
  }
  [[nodiscard]] EntryId find(const Parts& state, std::uint32_t mover) const {
    return place_of(state, mover).entry;
  }
  /// The same for each thread, but in rounds, so that their waits for memory overlap.
  [[nodiscard]] Entries find_all(const Parts& state) const {
    Entries found; // NOLINT(*-member-init): only those of the threads are read
    for (std::uint32_t mover = 0; mover < state.count; ++mover) {
      found[mover] = ids_.find(key_of_pair(state.shared, state.owns[mover]));
      if (found[mover] != unknown) __builtin_prefetch(&entries_[found[mover]]);
    }
    for (std::uint32_t mover = 0; mover < state.count; ++mover) {
      if (is_a_signpost(found[mover])) found[mover] = find(state, mover);
      if (found[mover] != unknown) effects.prefetch(entries_[found[mover]].first_effect);
    }
    return found;
  }

  /// False if the thread's next step is known not to be a load that is taken early.
  [[nodiscard]] bool may_load_early(PartId shared, PartId own) const {
    if (!parts.own(own).loads) return false;
    const EntryId id = ids_.find(key_of_pair(shared, own));
    return id == unknown || entries_[id].waits_at_a_settled_load;
  }
  /// The same for all that a step with a plain effect concerns, in the state after it.
  bool may_lead_to_an_early_load(const Parts& state, ThreadSet loaders, std::uint32_t mover,
                                 EffectId id) {
    const Effects::Effect& effect = effects[id];
    if (!effect.stops_mover) [[unlikely]] {
      if (may_load_early(effect.shared, effect.own)) return true;
      effects.note_stop(id);
    }
    if (!effect.may_settle_others) return false;
    for (const int other : loaders.without(static_cast<int>(mover))) {
      if (may_load_early(effect.shared, state.owns[other])) return true;
    }
    return false;
  }

  /// `place` must be empty, and the entry's scope must cover its scope.
  EntryId add(Place place, const Parts& state, std::uint32_t mover, const Entry& entry) {
    if (entry.scope != place.scope) {
      put(place.key, {.scope = entry.scope,
                      .waits_at_a_settled_load = entry.waits_at_a_settled_load,
                      .needs_wider_scope = true});
      place.key = widened(place.key, state, mover, entry.scope);
    }
    return put(place.key, entry);
  }

  // Only the real run has the clocks that tell a race from accesses that are ordered.

  /// Whether the step's effects do not serve in this state. `trailing` is that of its survey.
  [[nodiscard]] bool must_run(const Parts& state, std::uint32_t mover, const Entry& entry,
                              const TouchFilter& trailing) const {
    return entry.must_run || state.count + entry.most_started > Parts::most_threads ||
           (entry.filter.may_race_with(trailing) &&
            parts.may_race_with_trailing(state, mover, entry.filter, touches_of(entry)));
  }
  /// The positions whose steps, with these entries, could race with each other before they commit.
  [[nodiscard]] ThreadSet racers_in(const Parts& state, std::span<const EntryId> entries) const;

  PartTable parts;
  Effects effects{parts};

private:
  [[nodiscard]] bool is_a_signpost(EntryId id) const {
    return id != unknown && entries_[id].needs_wider_scope;
  }

  [[nodiscard]] Word widened(Word key, const Parts& state, std::uint32_t mover,
                             const Scope& scope) const {
    for (std::uint32_t position = 0; position < state.count; ++position)
      key += scope.share_of(parts.own(state.owns[position]));
    return Hasher::of(key - scope.share_of(parts.own(state.owns[mover])));
  }

  EntryId put(Word key, const Entry& entry) {
    const auto id = static_cast<EntryId>(entries_.size());
    entries_.push_back(entry);
    ids_.put(key, id);
    return id;
  }

  IdTable ids_;
  LargeVector<Entry> entries_;
  std::vector<Touch> touches_;
};

} // namespace ctlpool::engine::cached
