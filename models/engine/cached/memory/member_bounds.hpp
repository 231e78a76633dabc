#pragma once

#include <array>

#include "engine/cached/base/member_extent.hpp"
#include "engine/cached/memory/heap.hpp"
#include "engine/cached/threads/execution.hpp"

namespace ctlpool::engine::cached {

/// Keeps a pointer to a member of a structure within that member. Its address cannot tell it from a
/// pointer to the next member or to the whole, so its bounds follow it through calls and memory.
class MemberBounds {
public:
  MemberBounds(Execution& execution, Heap& heap, Assumptions& assumptions, UndoLog& undo)
      : execution_(execution), heap_(heap), assumptions_(assumptions), undo_(undo) {}

  void check(Address address, std::size_t size, Member member, const MemberNote* notes) const;
  /// The same for a fill or a copy. One that starts at a member may go on over whole members.
  void check_run(Address address, std::size_t size, Member member, const MemberNote* notes) const;
  /// The extent of an array that ends a structure, but for `padding` bytes. It takes in the rest of
  /// a block that was allocated with more room than that.
  [[nodiscard]] Word stretch(Member member, std::size_t padding) const;

  /// No thread stops between these two, so the slots are no part of the state. `function` is the
  /// callee, which lets a slot that nobody takes do no harm.
  void pass(Address function, unsigned slot, Member member) {
    slots_.at(slot) = {function, member};
  }
  Member take(Address function, unsigned slot) {
    return slots_.at(slot).function == function ? std::exchange(slots_.at(slot), {}).member
                                                : Member{};
  }

  /// These come after the access to the pointer at `place`.
  void store(Address place, Member member);
  [[nodiscard]] Member load(Address place) const;
  /// For every other write.
  void forget(Address start, std::size_t size) {
    if (entries_ != nullptr) [[unlikely]]
      clear(start, size);
  }
  void copy(Address to, Address from, std::size_t size);

  /// A word for each of the block's, which does not depend on any address. It may be empty.
  [[nodiscard]] std::span<const Word> words_of(const Block& block) const {
    if (!block.contents.has_member_pointers) return {};
    return {entry_of(block.start), block.word_count()};
  }

private:
  struct Slot {
    Address function = 0;
    Member member{};
  };

  [[nodiscard]] Word* entry_of(Address place) const {
    return entries_ + (place - heap_base) / word_size;
  }
  [[nodiscard]] bool leaves_its_object(Address address, std::size_t size, Member member) const;
  void require_still_short(Address characters) const;
  [[nodiscard]] Word read(Address place) const;
  void write(Address place, Word entry);
  void clear(Address start, std::size_t size);

  Execution& execution_;
  Heap& heap_;
  Assumptions& assumptions_;
  UndoLog& undo_;
  std::array<Slot, member_slot_count> slots_{};
  /// For each word of the heap: the extent, above the pointer's distance from the member's start.
  /// Null until the program stores such a pointer.
  Word* entries_ = nullptr;
};

} // namespace ctlpool::engine::cached
