#include "engine/cached/memory/member_bounds.hpp"

#include <algorithm>
#include <string>

#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

void MemberBounds::check(Address address, std::size_t size, Member member) const {
  if (member.extent == 0 || size == 0) return;
  if ((member.extent & of_a_short_string) != 0) require_still_short(member.start);
  const std::size_t room = member.extent & member_size_mask;
  const std::size_t offset = address - member.start;
  if (offset < room && (size <= room - offset || (member.extent & bytes_may_pass) != 0)) return;
  // The access itself says more if it leaves the whole object, or if that has ended.
  if (const Block* const block = heap_.find(member.start);
      block != nullptr && !block->holds(address, size))
    return;
  if ((member.extent & may_be_the_whole) != 0)
    return assumptions_.note_gap(
        {"a char pointer that leaves an array in a global, and may have been made from that array "
         "or from the whole; take the whole through a void* variable",
         ""});
  const HostScope host;
  const std::string part = (member.extent & of_a_row) != 0      ? "a row of an array"
                           : (member.extent & of_a_string) != 0 ? "a string"
                                                                : "a member of a structure";
  execution_.fail(FaultKind::crash, (address < member.start ? "an access lies before the start of "
                                                            : "an access runs past the end of ") +
                                        part);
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
