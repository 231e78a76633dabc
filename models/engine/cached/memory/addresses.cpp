#include "engine/cached/memory/addresses.hpp"

#include <algorithm>
#include <bit>

namespace ctlpool::engine::cached {

Word Addresses::stand_in(Word left, Word right, bool asks_for_order) {
  const Block* one = block_of(left);
  const Block* other = block_of(right);
  if (one == other || one == nullptr || other == nullptr || tag_of(left) != tag_of(right) ||
      execution_.is_peeking())
    return left;
  const Word left_offset = left - one->start;
  const Word right_offset = right - other->start;
  if (one->successor != nullptr || other->successor != nullptr)
    assumptions_.refute(Assumption::dead_addresses_are_not_compared);

  // For an order, give_rank() tries the case that the two blocks start at one address.
  const Word shift = left_offset - right_offset;
  const bool are_inside = without_tag(left) - one->start <= one->size &&
                          without_tag(right) - other->start <= other->size;
  if ((shift != 0 ? are_inside : !asks_for_order) && placement_.overlap(*one, *other, shift)) {
    const Word now = one < other ? other->start + right_offset : one->start + left_offset;
    redirect(*one, *other, shift);
    return now;
  }
  if (!asks_for_order) return left;
  for (const Block** unranked : {&one, &other}) {
    const Block* const block = *unranked;
    const Block* const twin = placement_.rank_of(*block) ? nullptr : placement_.give_rank(*block);
    if (twin == nullptr) continue;
    redirect(*block, *twin, 0);
    for (const Block** side : {&one, &other}) {
      if (*side == block || *side == twin) *side = std::max(block, twin);
    }
  }
  if (one == other) return one->start + left_offset;
  const Word now_right = other->start + right_offset;
  return placement_.rank_of(*one) < placement_.rank_of(*other) ? now_right - 1 : now_right + 1;
}

// A thread's pointers are all on its stack once the registers that a callee must keep are there.
[[gnu::noinline]] void Addresses::redirect(const Block& left, const Block& right, Word shift) {
  __builtin_unwind_init();
  Address own_frame = 0;
  asm volatile("mov %%rsp, %0" : "=r"(own_frame));
  redirect_above(own_frame, *std::min(&left, &right), *std::max(&left, &right),
                 &left < &right ? shift : -shift);
  asm volatile(
      "" ::
          : "memory"); // or the call could become a jump, made after the registers are back
}

[[gnu::noinline]] void Addresses::redirect_above(Address own_frame, const Block& earlier,
                                                 const Block& later, Word shift) {
  const auto redirect_in = [&](Address first, Address end, auto before_write) {
    for (Address word = first; word < end; word += word_size) {
      // What points outside the later block stays a dangling pointer.
      const Word offset = without_tag(*at(word)) - earlier.start;
      if (offset > earlier.size || offset - shift > later.size) continue;
      before_write(word);
      *at(word) += later.start - shift - earlier.start;
    }
  };
  for (Block& block : heap_.blocks()) {
    if (block.live == 0) continue;
    redirect_in(block.start, block.start + block.word_count() * word_size,
                [&](Address word) { heap_.before_write(block, word, word_size); });
  }
  for (const Store& store : histories_.stores()) {
    const Address value = address_of(&store.value);
    redirect_in(value, value + word_size, [&](Address word) { undo_.save(*at(word)); });
  }
  for (const int slot : threads_.alive()) {
    const bool is_running = slot == threads_.current();
    redirect_in(is_running ? own_frame : threads_[slot].stack_pointer, stack_top(slot),
                [&](Address word) { threads_.before_write_to_stack(word, word_size); });
    // A stopped thread's next operation has a copy on its stack, which has just changed too.
    const Address pending = address_of(&threads_[slot].pending);
    redirect_in(pending, pending + sizeof(Pending), [&](Address word) { undo_.save(*at(word)); });
  }
}

std::optional<Word> Addresses::modulo(Word pointer, Word modulus) {
  const Block& block = *block_of(pointer);
  const std::optional<Word> start = placement_.start_modulo(block, modulus);
  if (!start) return std::nullopt;
  const __int128_t rest = (*start + (static_cast<__int128_t>(pointer) - block.start)) % modulus;
  return static_cast<Word>(rest < 0 ? rest + modulus : rest);
}

/// For a mask that keeps only low bits of the address, or that clears only low bits.
std::optional<Word> Addresses::mask(Word pointer, Word bits) {
  constexpr Word address_bits = (Word{1} << 47U) - 1;
  const Word kept = bits & address_bits;
  const Word cleared = ~bits & address_bits;
  const std::optional<Word> low = modulo(pointer, std::bit_ceil(std::min(kept, cleared) + 1));
  if (!low) return std::nullopt;
  const Word high = kept > cleared ? without_tag(pointer) - *low : 0;
  return (tag_of(pointer) & bits) + high + (*low & bits);
}

Word Addresses::compute(AddressUse use, Word left, Word right, Word result, const char* place) {
  const Block* const one = block_of(left);
  const Block* const other = block_of(right);
  if ((one == nullptr && other == nullptr) || execution_.is_peeking()) return result;
  std::optional<Word> answer;
  switch (use) {
  case AddressUse::difference:
    if (one == other || (other == nullptr && block_of(result) == one)) answer = result;
    break;
  case AddressUse::sum: // beyond the gaps it could be the address of anything
    if (block_of(result) == (one != nullptr ? one : other)) answer = result;
    break;
  case AddressUse::mask:
    if (other == nullptr) answer = mask(left, right);
    else if (one == nullptr) answer = mask(right, left);
    break;
  case AddressUse::remainder:
    if (other == nullptr && right != 0) answer = modulo(left, right);
    break;
  case AddressUse::bucket:
    if (other == nullptr) answer = placement_.bucket_of(*one, left - one->start, right);
    break;
  case AddressUse::flip:
    if (without_tag(one != nullptr ? right : left) < granule) answer = result;
    break;
  case AddressUse::other: break;
  }
  if (!answer) assumptions_.note_escape(place);
  return answer.value_or(result);
}

bool Addresses::holds_a_pointer(Address start, std::size_t size) const {
  if (!in_model(start)) return false;
  for (Address word = word_of(start + word_size - 1); word + word_size <= start + size;
       word += word_size) {
    if (block_of(*at(word)) != nullptr) return true;
  }
  return false;
}

void Addresses::note_store(Word value, Address to) {
  if (to % word_size != 0 && block_of(value) != nullptr)
    assumptions_.refute(Assumption::pointers_are_aligned);
}

void Addresses::note_copy(Address from, Address to, std::size_t size) {
  if ((to - from) % word_size != 0 && holds_a_pointer(from, size))
    assumptions_.refute(Assumption::pointers_are_aligned);
  if (size == 0) return;
  const std::optional<Label> first = label_at(from);
  const std::optional<Label> last = label_at(from + size - 1);
  if ((first && first->start < from) || (last && last->end > from + size))
    assumptions_.note_escape("");
}

void Addresses::note_hashing(Address bytes, std::size_t size, const char* place) {
  if (holds_a_pointer(bytes, size)) assumptions_.note_escape(place);
  note_use_of_text(bytes, size, place);
}

std::optional<Label> Addresses::label_at(Address byte) const {
  const Block* const block = heap_.find(byte);
  if (block == nullptr || !block->holds(byte, 1)) return std::nullopt;
  return label_in({at<char>(block->start), block->size}, byte - block->start);
}

void Addresses::note_cut(std::string_view text, std::size_t kept) {
  const std::optional<Label> label = label_in(text, kept);
  if (label && label->start < address_of(text.data()) + kept) assumptions_.note_escape("");
}

std::optional<Label> Addresses::label_in(std::string_view text, std::size_t index) const {
  return find_label(text, index, [this](Word value) {
    return heap_.find(value) != nullptr || value - image_start_ < image_size_;
  });
}

void Addresses::note_use_of_text(Address text, std::size_t size, const char* place) {
  for (Address byte = text; byte < text + size; ++byte) {
    if (label_at(byte)) return assumptions_.note_escape(place);
  }
}

} // namespace ctlpool::engine::cached
