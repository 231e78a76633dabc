#include "engine/cached/memory/member_bounds.hpp"

#include <algorithm>
#include <bit>
#include <string>

#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

const MemberNote* note_of(Member member, const MemberNote* notes) {
  const std::size_t number = member.extent >> member_note_shift;
  return number != 0 && notes != nullptr ? &notes[number - 1] : nullptr;
}

template <class Item> const Item* in_table(const MemberNote* notes, std::uint32_t offset) {
  return reinterpret_cast<const Item*>(reinterpret_cast<const char*>(notes) + offset);
}

const char* place_of(Member member, const MemberNote* notes) {
  const MemberNote* const note = note_of(member, notes);
  return note != nullptr ? in_table<char>(notes, note->place) : "";
}

std::span<const std::uint32_t> stretches_in(const MemberNote& note, const MemberNote* notes) {
  return {in_table<std::uint32_t>(notes, note.stretches), note.stretch_count};
}

std::size_t offset_of(std::uint32_t stretch) { return stretch >> stretch_bits; }

/// That in which a run ends. It counts as open if the run takes whole members.
Stretch stretch_at_end(std::size_t end, const MemberNote& note, const MemberNote* notes) {
  const std::uint32_t last =
      *std::prev(std::ranges::upper_bound(stretches_in(note, notes), end, {}, offset_of));
  return offset_of(last) == end ? Stretch::open : static_cast<Stretch>(last % (1U << stretch_bits));
}

bool may_take_bytes(std::size_t offset, Member member) {
  return (member.extent & bytes_may_pass) != 0 && (offset < (member.extent & member_size_mask) ||
                                                   (member.extent & is_counted_in_bytes) != 0);
}

} // namespace

/// The access itself says more then, as it does if the object has ended.
bool MemberBounds::leaves_its_object(Address address, std::size_t size, Member member) const {
  const Block* const block = heap_.find(member.start);
  return block != nullptr && !block->holds(address, size);
}

void MemberBounds::check(Address address, std::size_t size, Member member,
                         const MemberNote* notes) const {
  if (member.extent == 0 || size == 0) return;
  if ((member.extent & of_a_short_string) != 0) require_still_short(member.start);
  const std::size_t room = member.extent & member_size_mask;
  const std::size_t offset = address - member.start;
  if ((offset < room && size <= room - offset) || leaves_its_object(address, size, member)) return;
  if (may_take_bytes(offset, member)) {
    const MemberNote* const note = note_of(member, notes);
    if (note == nullptr || note->is_meant_as_a_run == 0 || address < member.start ||
        stretch_at_end(note->offset + offset + size, *note, notes) == Stretch::beyond)
      assumptions_.note_gap({"an access beyond a member, through a pointer that was made from it; "
                             "start from the whole structure",
                             place_of(member, notes)});
    return;
  }
  const HostScope host;
  const std::string part = (member.extent & of_a_row) != 0      ? "a row of an array"
                           : (member.extent & of_a_string) != 0 ? "a string"
                                                                : "a member of a structure";
  execution_.fail(FaultKind::crash, (address < member.start ? "an access lies before the start of "
                                                            : "an access runs past the end of ") +
                                        part);
}

void MemberBounds::check_run(Address address, std::size_t size, Member member,
                             const MemberNote* notes) const {
  const MemberNote* const note = note_of(member, notes);
  const std::size_t offset = address - member.start;
  if (note == nullptr || offset >= (member.extent & member_size_mask) ||
      !may_take_bytes(offset, member) || offset + size <= (member.extent & member_size_mask) ||
      leaves_its_object(address, size, member))
    return check(address, size, member, notes);
  const Stretch kind = stretch_at_end(note->offset + offset + size, *note, notes);
  if (kind == Stretch::scalar)
    execution_.fail(FaultKind::crash,
                    "a fill or a copy runs past the end of a member, and ends inside another");
  const bool may_be_one_scalar = size <= word_size && std::has_single_bit(size) &&
                                 size != offset_of(stretches_in(*note, notes).back());
  if (kind == Stretch::beyond ||
      (note->is_meant_as_a_run == 0 && (kind == Stretch::array || may_be_one_scalar)))
    assumptions_.note_gap({"a fill or a copy that runs past a member, and may have the wrong size; "
                           "compute its length with offsetof, or start from the whole structure",
                           place_of(member, notes)});
}

void MemberBounds::require_still_short(Address characters) const {
  const Address string = characters - offset_of_short_characters;
  const Block* const block = heap_.find(string);
  if (block == nullptr || !block->holds(string, word_size) || *at(string) == characters) return;
  execution_.note_access(characters, 1, Doing::uses);
  execution_.fail(FaultKind::use_after_free,
                  "a pointer into a string is used after its characters have moved", characters);
}

Word MemberBounds::stretch(Member member, std::size_t padding) const {
  const Block* const block = heap_.find(member.start);
  const std::size_t size = member.extent & member_size_mask;
  return block != nullptr && block->holds(member.start, size + padding + 1) ? 0 : member.extent;
}

Word MemberBounds::read(Address place) const {
  const Block* const block = heap_.find(place);
  return block != nullptr && block->contents.has_member_pointers && block->holds(place, 1)
             ? *entry_of(place)
             : 0;
}

void MemberBounds::write(Address place, Word entry) {
  Block* const block = heap_.find(place);
  if (entry == read(place) || block == nullptr || !block->holds(place, 1)) return;
  if (entries_ == nullptr) {
    const HostScope host;
    static const support::Region entries(Heap::reserved_size());
    entries_ = entries.as<Word>();
  }
  if (!block->contents.has_member_pointers) {
    undo_.save(block->contents);
    block->contents.has_member_pointers = true;
    std::fill_n(entry_of(block->start), block->word_count(), 0);
  }
  heap_.touch(*block);
  undo_.save(*entry_of(place));
  *entry_of(place) = entry;
}

void MemberBounds::store(Address place, Member member) {
  if (member.extent == 0 || place % word_size != 0) return;
  const auto distance = static_cast<std::int64_t>(*at(place) - member.start);
  if (distance == static_cast<std::int32_t>(distance))
    write(place, member.extent << 32U | static_cast<std::uint32_t>(distance));
}

Member MemberBounds::load(Address place) const {
  const Word entry = place % word_size == 0 ? read(place) : 0;
  if (entry == 0) return {};
  return {*at(place) - static_cast<std::int32_t>(entry), entry >> 32U};
}

void MemberBounds::clear(Address start, std::size_t size) {
  const Block* const block = heap_.find(start);
  if (block == nullptr || !block->contents.has_member_pointers || !block->holds(start, size) ||
      size == 0)
    return;
  for (Address word = word_of(start); word < start + size; word += word_size) write(word, 0);
}

void MemberBounds::copy(Address to, Address from, std::size_t size) {
  if (entries_ == nullptr) return;
  const Block* const source = heap_.find(from);
  if (source == nullptr || !source->contents.has_member_pointers || !source->holds(from, size) ||
      (to | from | size) % word_size != 0)
    return clear(to, size);
  for (std::size_t done = 0; done < size; done += word_size) {
    const std::size_t offset = to < from ? done : size - word_size - done; // as memmove goes
    write(to + offset, read(from + offset));
  }
}

} // namespace ctlpool::engine::cached
