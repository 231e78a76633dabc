#include "engine/cached/memo/parts.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

Word hash_of_body(Word body, std::span<const SharedNumber> links) {
  Hasher hasher;
  hasher.add(body);
  for (const SharedNumber number : links) hasher.add(number);
  return hasher.value();
}

Word hash_of_own(Word linked_body, Word face) { return Hasher::term(linked_body, face); }

} // namespace

std::optional<Lineup> Lineup::with(ThreadSet alive) const {
  if (alive.size() > static_cast<int>(Parts::most_threads)) return std::nullopt;
  Lineup next;
  for (const std::uint8_t slot : all()) {
    if (alive.has(slot)) next.slots[next.count++] = slot;
    alive.remove(slot);
  }
  for (const int slot : alive) next.slots[next.count++] = static_cast<std::uint8_t>(slot);
  return next;
}

template <class Add> std::uint32_t PartTable::intern(Word key, Add add) {
  if (const std::uint32_t known = ids_.find(key); known != IdTable::none) return known;
  const auto id = static_cast<std::uint32_t>(add());
  ids_.put(key, id);
  return id;
}

Parts PartTable::parts_of(const Split& split, const Lineup& lineup,
                          const std::function<Outline(int slot)>& outline_of) {
  Parts parts{.count = lineup.count};
  parts.shared = intern(split.hash, [&] {
    shareds_.emplace_back(split.hash, split.has_outcomes ? split.subjects.count : 0,
                          split.shared.size(), split.twins);
    return shareds_.size() - 1;
  });
  auto* subjects = std::copy_n(split.subjects.list.begin(), shared(parts.shared).subject_count,
                               parts.subjects.begin());
  for (std::uint32_t position = 0; position < parts.count; ++position) {
    const int slot = lineup.slots[position];
    const Split::Own& own = split.owns[slot];
    parts.owns[position] = intern(hash_of_own(hash_of_body(own.body, own.links), own.face), [&] {
      outlines_.push_back(outline_of(slot));
      return add_own({own.body, own.links, outlines_.size() - 1}, own.face);
    });
    for (std::size_t index = 0; split.has_outcomes && index < own.subjects.count; ++index)
      *subjects++ = own.subjects.list[index];
  }
  return parts;
}

PartId PartTable::add_own(Recipe recipe, Word face) {
  const Outline& outline = outlines_[recipe.outline];
  const auto name_of = [&](const Outline::Place& place) {
    return shared_place(place.link == Outline::no_link ? 0 : recipe.links[place.link],
                        place.offset);
  };
  Hasher look;
  look.add(face);
  for (const Outline::Place& place : outline.stance) look.add(name_of(place));
  Word links = 0;
  for (const SharedNumber number : recipe.links) links |= bit_of(number);
  recipe.trailing.clear();
  for (const Outline::Access& access : outline.trailing)
    recipe.trailing.push_back({name_of(access.word), access.is_written});

  recipe.linked_body = hash_of_body(recipe.body, recipe.links);
  owns_.push_back({.hash = hash_of_own(recipe.linked_body, face),
                   .look = Hasher::of(look.value()),
                   .links = links,
                   .trailing = filter_of(recipe.trailing),
                   .lock = outline.lock.offset != Outline::unshared ? name_of(outline.lock) : 0,
                   .face = face,
                   .subject_count = static_cast<std::uint8_t>(outline.subject_count),
                   .loads = outline.operation == Operation::load,
                   .waits = outline.operation == Operation::wake || outline.is_polling});
  recipes_.push_back(std::move(recipe));
  return static_cast<PartId>(owns_.size() - 1);
}

RenumberingId PartTable::renumbering(std::span<const SharedNumber> numbers) {
  Word moved = 0;
  for (SharedNumber old = 1; old <= numbers.size(); ++old) {
    if (numbers[old - 1] != old && numbers[old - 1] != 0) moved |= bit_of(old);
  }
  if (moved == 0) return same_numbers;
  return intern(hash_of_body(0, numbers), [&] {
    renumberings_.push_back({moved, {numbers.begin(), numbers.end()}});
    return renumberings_.size() - 1;
  });
}

PartId PartTable::relink(PartId id, RenumberingId renumbering) {
  Recipe recipe = recipes_[id];
  for (SharedNumber& number : recipe.links)
    number = renumberings_[renumbering].numbers.at(number - 1);
  const Word face = own(id).face;
  const PartId relinked = intern(hash_of_own(hash_of_body(recipe.body, recipe.links), face),
                                 [&] { return add_own(std::move(recipe), face); });
  ids_.put(key_of_pair(id, renumbering), relinked);
  return relinked;
}

void PartTable::sort_by_signature(Parts& parts) {
  const Twins twins = shared(parts.shared).twins;
  std::array<std::pair<Signature, SharedNumber>, Twins::most> all{};
  const auto ranked = std::span(all).first(twins.count);
  Word bits = 0;
  for (SharedNumber twin = 0; twin < twins.count; ++twin) {
    ranked[twin].second = twins.first + twin;
    bits |= bit_of(twins.first + twin);
  }
  for (std::uint32_t position = 0; position < parts.count; ++position) {
    const Own& holder = own(parts.owns[position]);
    if ((holder.links & bits) == 0) continue;
    const Recipe& recipe = recipes_[parts.owns[position]];
    Signature::sign(position, recipe.body, holder.face, recipe.links, [&](SharedNumber number) {
      return number - twins.first < twins.count ? &ranked[number - twins.first].first : nullptr;
    });
  }
  if (std::ranges::is_sorted(ranked)) return;

  std::ranges::sort(ranked);
  sorted_numbers_.resize(shared(parts.shared).node_count);
  std::iota(sorted_numbers_.begin(), sorted_numbers_.end(), 1);
  for (SharedNumber twin = 0; twin < twins.count; ++twin)
    sorted_numbers_[ranked[twin].second - 1] = twins.first + twin;
  const RenumberingId sorting = renumbering(sorted_numbers_);
  for (PartId& id : std::span(parts.owns).first(parts.count)) id = renumbered(id, sorting);
}

PartId PartTable::with_face(PartId id, Word face) {
  return intern(hash_of_own(recipes_[id].linked_body, face),
                [&] { return add_own(recipes_[id], face); });
}

bool PartTable::may_race_with_trailing(const Parts& parts, std::uint32_t mover,
                                       const TouchFilter& filter,
                                       std::span<const Touch> touches) const {
  for (std::uint32_t other = 0; other < parts.count; ++other) {
    const PartId id = parts.owns[other];
    if (filter.may_race_with(own(id).trailing) && other != mover &&
        may_race(touches, recipes_[id].trailing))
      return true;
  }
  return false;
}

std::span<const std::uint8_t> PartTable::subjects_at(const Parts& parts,
                                                     std::uint32_t position) const {
  std::size_t first = shared(parts.shared).subject_count;
  for (std::uint32_t earlier = 0; earlier < position; ++earlier)
    first += own(parts.owns[earlier]).subject_count;
  return {parts.subjects.data() + first, own(parts.owns[position]).subject_count};
}

SubjectOrder PartTable::sort_subjects(const Parts& parts, ThreadSet ranked) const {
  const std::size_t of_no_thread = shared(parts.shared).subject_count;
  SubjectOrder order{parts.subjects};
  std::size_t source = of_no_thread;
  for (const int position : ranked) {
    const Own& holder = own(parts.owns[position]);
    std::size_t place = of_no_thread;
    for (const int other : ranked) {
      const Own& rival = own(parts.owns[other]);
      const bool comes_first =
          other < position ? rival.hash <= holder.hash : rival.hash < holder.hash;
      place += comes_first ? rival.subject_count : 0;
    }
    for (const std::size_t end = source + holder.subject_count; source < end; ++source)
      order.subjects[place++] = parts.subjects[source];
  }
  return order;
}

} // namespace ctlpool::engine::cached
