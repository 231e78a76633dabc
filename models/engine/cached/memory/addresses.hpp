#pragma once

#include "engine/cached/base/address_use.hpp"
#include "engine/cached/memory/histories.hpp"
#include "engine/cached/memory/labels.hpp"
#include "engine/cached/memory/placement.hpp"

namespace ctlpool::engine::cached {

/// Serves a program that takes an address for more than a way to its object: one that compares,
/// aligns or hashes it. Where the Placement cannot answer, the address has escaped as a number.
/// Then addresses are no longer renamed, and the search can find faults but prove nothing.
class Addresses {
public:
  Addresses(Execution& execution, Threads& threads, Heap& heap, Histories& histories,
            Assumptions& assumptions, UndoLog& undo)
      : execution_(execution), threads_(threads), heap_(heap), histories_(histories),
        assumptions_(assumptions), undo_(undo), placement_(execution, undo) {}

  [[nodiscard]] const Placement& placement() const { return placement_; }

  /// What to compare with `right` in place of `left`. If they turn out to be the same address,
  /// every copy of the older pointer has become the newer one, the caller's included.
  Word stand_in(Word left, Word right, bool asks_for_order);

  /// The result of an operation on two numbers, of which either may be an address. `result` is
  /// what the model's own addresses give. `place` is a constant that says where it happens.
  Word compute(AddressUse use, Word left, Word right, Word result, const char* place);

  /// Functions and constants lie outside the heap, and also move from one real process to the next.
  void note_image(Address start, Address end) {
    image_start_ = start;
    image_size_ = end - start;
  }
  void note_use_of_a_constant(AddressUse use, Word operand, const char* place) {
    if (operand - image_start_ < image_size_ &&
        (use == AddressUse::other || use == AddressUse::remainder)) [[unlikely]]
      assumptions_.note_escape(place);
  }

  /// These are about pointers that lie where the search does not look for them.
  void note_store(Word value, Address to);
  void note_copy(Address from, Address to, std::size_t size);
  void note_hashing(Address bytes, std::size_t size, const char* place);

  /// A label may be copied whole, compared and printed. Any other use of its digits is an escape.
  [[nodiscard]] std::optional<Label> label_at(Address byte) const;
  void note_use_of_text(Address text, std::size_t size, const char* place);
  void note_cut(std::string_view text, std::size_t kept);

private:
  [[nodiscard]] std::optional<Label> label_in(std::string_view text, std::size_t index) const;
  [[nodiscard]] Block* block_of(Word value) const {
    return is_name(value) ? heap_.find_named(value) : heap_.find(without_tag(value));
  }
  [[nodiscard]] bool holds_a_pointer(Address start, std::size_t size) const;
  std::optional<Word> modulo(Word pointer, Word modulus);
  std::optional<Word> mask(Word pointer, Word bits);
  /// The second block starts `shift` bytes after the first.
  void redirect(const Block& left, const Block& right, Word shift);
  void redirect_above(Address own_frame, const Block& earlier, const Block& later, Word shift);

  Execution& execution_;
  Threads& threads_;
  Heap& heap_;
  Histories& histories_;
  Assumptions& assumptions_;
  UndoLog& undo_;
  Placement placement_;
  Address image_start_ = 0;
  std::size_t image_size_ = 0;
};

} // namespace ctlpool::engine::cached
