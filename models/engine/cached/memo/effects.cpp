#include "engine/cached/memo/effects.hpp"

#include <algorithm>
#include <utility>

namespace ctlpool::engine::cached {

Effects::Subjects Effects::subjects_in_scope(const Parts& before, std::uint32_t mover,
                                             const Scope& scope, const Involved& involved) const {
  Subjects subjects;
  subjects.append(table_.shared_subjects(before));
  subjects.append(table_.subjects_at(before, mover));
  for (std::size_t index = 0; index < involved.size(); ++index) {
    if (scope.takes_all_of(table_.own(before.owns[involved[index]])))
      subjects.append(table_.subjects_at(before, involved[index]));
  }
  return subjects;
}

bool Effects::find_changes(Rest& rest, const Parts& before, std::uint32_t mover,
                           const Sighting& seen) {
  const Parts& after = seen.after;
  const std::uint32_t staying = before.count - (seen.thread_ends ? 1 : 0);
  if (after.count < staying) return false;
  const Involved involved(table_, before, mover, rest.scope);
  Subjects subjects;
  rest.moves_subjects =
      table_.shared_subjects(before).size() != table_.shared_subjects(after).size();
  const auto add_subjects = [&](std::span<const std::uint8_t> now, std::size_t count_before) {
    subjects.append(now);
    rest.moves_subjects |= now.size() != count_before;
  };
  subjects.append(table_.shared_subjects(after));
  add_subjects(seen.thread_ends ? std::span<const std::uint8_t>()
                                : table_.subjects_at(after, mover),
               table_.own(before.owns[mover]).subject_count);
  for (std::size_t index = 0; index < involved.size(); ++index) {
    const std::uint32_t position = involved[index];
    const std::uint32_t now = position - (seen.thread_ends && position > mover ? 1 : 0);
    const PartTable::Own& old = table_.own(before.owns[position]);
    if (rest.scope.takes_all_of(old)) {
      rest.changes.push_back({index, after.owns[now], 0});
      add_subjects(table_.subjects_at(after, now), old.subject_count);
    } else if (const Word face = table_.own(after.owns[now]).face; face != old.face) {
      rest.changes.push_back({index, none, face});
    }
  }
  for (std::uint32_t position = staying; position < after.count; ++position) {
    rest.started.push_back(after.owns[position]);
    add_subjects(table_.subjects_at(after, position), 0);
  }

  const Subjects in_scope = subjects_in_scope(before, mover, rest.scope, involved);
  for (std::size_t index = 0; index < subjects.count; ++index) {
    const auto source = static_cast<std::size_t>(
        std::ranges::find(in_scope.list, subjects.list[index]) - in_scope.list.begin());
    if (source >= in_scope.count) return false;
    rest.sources[index] = static_cast<std::uint8_t>(source);
    rest.moves_subjects |= source != index;
  }
  return true;
}

bool Effects::find_records(Rest& rest, const Subjects& in_scope, const Outcome& recorded,
                           std::size_t named_subjects) const {
  for (std::size_t subject = 0; subject < recorded.size(); ++subject) {
    if (recorded[subject] == 0) continue;
    const bool is_named = subject < named_subjects;
    const auto index = static_cast<std::size_t>(std::ranges::find(in_scope.list, subject + 1) -
                                                in_scope.list.begin());
    if (is_named && index >= in_scope.count) return false;
    rest.records.push_back(
        {is_named, static_cast<std::uint8_t>(is_named ? index : subject), recorded[subject]});
  }
  return true;
}

bool Effects::add(const Parts& before, std::uint32_t mover, const Scope& scope,
                  const Sighting& seen, std::size_t named_subjects) {
  Rest rest{.scope = scope};
  const bool ends_run = seen.after.count == 0;
  if (!ends_run && !find_changes(rest, before, mover, seen)) return false;
  if (seen.recorded) {
    const Subjects in_scope =
        subjects_in_scope(before, mover, scope, Involved(table_, before, mover, scope));
    if (!find_records(rest, in_scope, *seen.recorded, named_subjects)) return false;
  }
  const bool changes_others = !rest.changes.empty() || !rest.started.empty();
  const bool has_rest =
      changes_others || seen.thread_ends || rest.moves_subjects || !rest.records.empty();
  effects_.push_back({.shared = ends_run ? none : seen.after.shared,
                      .own = seen.thread_ends ? none : seen.after.owns[mover],
                      .renumbering = seen.renumbering,
                      .rest = has_rest ? static_cast<std::uint32_t>(rests_.size()) : none,
                      .is_early = seen.transition.is_early,
                      .was_lucky = seen.was_lucky,
                      .is_excused = seen.is_excused,
                      .records = !rest.records.empty(),
                      .may_settle_others = seen.has_stored || changes_others,
                      .is_certain = seen.transition.choices.met == 0 &&
                                    rest.started.size() + (seen.thread_ends ? 1 : 0) <= 1});
  if (Effect& effect = effects_.back(); !ends_run && !has_rest) {
    const PartTable::Shared& shared = table_.shared(effect.shared);
    effect.is_plain = effect.renumbering == PartTable::same_numbers && shared.twins.count == 0;
    effect.gain = shared.hash + table_.own(effect.own).hash - table_.shared(before.shared).hash -
                  table_.own(before.owns[mover]).hash;
  }
  const auto id = static_cast<EffectId>(effects_.size() - 1);
  if (!effects_[id].is_certain) choices_.emplace(id, seen.transition.choices);
  if (has_rest) rests_.push_back(std::move(rest));
  // This notices a change to a thread that is not involved.
  return explains(id, before, mover, seen);
}

bool Effects::explains(EffectId id, const Parts& before, std::uint32_t mover,
                       const Sighting& seen) {
  Parts after = before;
  apply(id, mover, after);
  Outcome recorded{};
  record(id, mover, before, recorded);
  return after == seen.after && recorded == seen.recorded.value_or(Outcome{}) &&
         effects_[id].was_lucky == seen.was_lucky && effects_[id].is_excused == seen.is_excused;
}

void Effects::record(EffectId id, std::uint32_t mover, const Parts& before,
                     Outcome& outcome) const {
  if (!effects_[id].records) return;
  const Rest& rest = rests_[effects_[id].rest];
  const Subjects in_scope =
      subjects_in_scope(before, mover, rest.scope, Involved(table_, before, mover, rest.scope));
  for (const Record& each : rest.records)
    outcome[each.is_named ? in_scope.list[each.subject] - 1 : each.subject] |= each.value;
}

void Effects::apply_fully(const Effect& effect, std::uint32_t mover, Parts& parts) {
  if (effect.shared == none) {
    parts = {};
    return;
  }
  const Parts before = parts;
  const Rest& rest = rests_[effect.rest];
  const Involved involved(table_, before, mover, rest.changes.empty() ? Scope() : rest.scope);
  for (std::uint32_t position = 0; position < before.count; ++position) {
    const PartId old = before.owns[position];
    if (position != mover && !rest.scope.takes_all_of(table_.own(old)))
      parts.owns[position] = table_.renumbered(old, effect.renumbering);
  }
  for (const Change& change : rest.changes) {
    PartId& own = parts.owns[involved[change.involved]];
    own = change.own != none ? change.own : table_.with_face(own, change.face);
  }
  effect.apply_plainly(mover, parts);
  if (rest.moves_subjects) move_subjects(effect, mover, involved, before, parts);
  if (effect.own == none) {
    std::shift_left(parts.owns.begin() + mover, parts.owns.begin() + parts.count, 1);
    parts.owns[--parts.count] = 0;
  }
  for (const PartId started : rest.started) parts.owns[parts.count++] = started;
  table_.order_twins(parts);
}

/// The threads of `after` are still at their old positions, and the new ones are yet to come.
void Effects::move_subjects(const Effect& effect, std::uint32_t mover, const Involved& involved,
                            const Parts& before, Parts& after) const {
  const Rest& rest = rests_[effect.rest];
  const Subjects in_scope = subjects_in_scope(before, mover, rest.scope, involved);
  SubjectList moved{};
  std::size_t taken = 0;
  const auto take = [&](std::size_t count) {
    for (std::size_t index = taken; index < taken + count; ++index)
      moved[index] = in_scope.list[rest.sources[index]];
    return std::span<const std::uint8_t>(moved).subspan(std::exchange(taken, taken + count), count);
  };
  const auto take_for = [&](PartId own) {
    return take(own == none ? 0 : table_.own(own).subject_count);
  };

  std::array<std::span<const std::uint8_t>, Parts::most_threads> held;
  std::size_t first = table_.shared(before.shared).subject_count;
  for (std::uint32_t position = 0; position < before.count; ++position) {
    const std::size_t count = table_.own(before.owns[position]).subject_count;
    held[position] = std::span(before.subjects).subspan(std::exchange(first, first + count), count);
  }
  Subjects all;
  all.append(take(table_.shared(effect.shared).subject_count));
  held[mover] = take_for(effect.own);
  for (const Change& change : rest.changes) {
    if (change.own != none) held[involved[change.involved]] = take_for(change.own);
  }
  for (std::uint32_t position = 0; position < before.count; ++position) all.append(held[position]);
  for (const PartId started : rest.started) all.append(take_for(started));
  after.subjects = all.list;
}

} // namespace ctlpool::engine::cached
