#include "engine/cached/fingerprint.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace ctlpool::engine::cached {
namespace {

// Blocks keep their last visit, so epochs rise across all the fingerprinters of a process.
Word next_epoch = 0;

template <class T> Word element(std::span<const std::byte> array, std::size_t index) {
  T value = 0;
  if (!array.empty()) std::memcpy(&value, array.data() + index * sizeof(T), sizeof(T));
  return value;
}

} // namespace

inline void Fingerprinter::find_block(Block& block) {
  found_[found_count_] = address_of(&block);
  block.visit = epoch_ + ++found_count_;
}

inline void Fingerprinter::find_thread(int slot) {
  found_[found_count_] = static_cast<Address>(slot);
  thread_visits_[slot] = epoch_ + ++found_count_;
  unfound_threads_.remove(slot);
}

inline Word Fingerprinter::rename(Address pointer) {
  Word visit = epoch_;
  Word offset = 0;
  if (in_heap(pointer)) [[likely]] {
    Block* const block = machine_.heap().find(pointer);
    if (block == nullptr) [[unlikely]]
      return pointer;
    if (block->visit <= epoch_) find_block(*block);
    visit = block->visit;
    offset = pointer - block->start;
  } else {
    const int slot = stack_owner(pointer);
    if (unfound_threads_.has(slot)) find_thread(slot);
    if (machine_.alive().has(slot)) visit = thread_visits_[slot];
    offset = stack_top(slot) - pointer;
  }
  return renames_ ? (visit - epoch_) << 32U ^ offset : pointer;
}

inline Word Fingerprinter::contents_of(const Block& block) const {
  if (block.subject < 0) [[likely]]
    return block.summary.hash;
  return Hasher::of(block.summary.hash,
                    element<std::uint32_t>(machine_.observer_memory().subjects, block.subject));
}

inline Word Fingerprinter::contents_of(int slot) const {
  const Thread& thread = machine_.thread(slot);
  return Hasher::of(thread.hash + thread.wake_reasons,
                    element<Word>(machine_.observer_memory().threads, slot));
}

inline void Fingerprinter::add_block(const Block& block) {
  hasher_.add(contents_of(block));
  if (block.summary.live == 0) return;
  if (block.kind != BlockKind::scaffolding) --unfound_blocks_;
  if (block.subject >= 0) {
    order_.subjects[order_.count++] = static_cast<std::uint8_t>(block.subject);
    order_.key = Hasher::of(order_.key, block.subject);
  }
  const Word* const words = at(block.start);
  for (Word pointers = block.summary.pointers; pointers != 0; pointers &= pointers - 1) {
    auto index = static_cast<std::uint32_t>(std::countr_zero(pointers));
    if (index < Block::mapped_words) [[likely]] {
      hasher_.add(rename(words[index]));
      continue;
    }
    for (; index < block.word_count(); ++index) {
      if (in_model(words[index])) hasher_.add(rename(words[index]));
    }
  }
}

inline void Fingerprinter::add_thread(int slot) {
  hasher_.add(contents_of(slot) + (renames_ ? 0 : slot));
  const Thread& thread = machine_.thread(slot);
  const Word* const pointers = machine_.pointers_of(thread);
  for (std::uint32_t index = 0; index < thread.pointer_count; ++index)
    hasher_.add(rename(pointers[index]));
}

void Fingerprinter::drain() {
  while (hashed_count_ < found_count_) {
    const Address next = found_[hashed_count_++];
    if (next < max_threads) add_thread(static_cast<int>(next));
    else add_block(*at<Block>(next));
  }
}

/// Orders the threads that nothing points to. Any order is sound; the less it depends on slots,
/// the more symmetric states fall together.
Word Fingerprinter::rank_of(int slot) const {
  const Thread& thread = machine_.thread(slot);
  const Word* const pointers = machine_.pointers_of(thread);
  Word rank = contents_of(slot);
  for (std::uint32_t index = 0; index < thread.pointer_count; ++index) {
    const Block* const block = machine_.heap().find(pointers[index]);
    if (block == nullptr) continue;
    rank = rank * 0x9e3779b97f4a7c15 +
           (block->visit > epoch_ ? block->visit - epoch_ : contents_of(*block));
  }
  return rank;
}

void Fingerprinter::add_remaining_threads() {
  std::array<std::pair<Word, int>, max_threads> ranked; // NOLINT(*-member-init): filled below
  std::size_t count = 0;
  const bool has_choice = renames_ && unfound_threads_.size() > 1;
  for (const int slot : unfound_threads_) ranked[count++] = {has_choice ? rank_of(slot) : 0, slot};
  std::sort(ranked.begin(), ranked.begin() + count);
  for (std::size_t index = 0; index < count; ++index) {
    if (!unfound_threads_.has(ranked[index].second)) continue;
    find_thread(ranked[index].second);
    drain();
  }
}

/// They are leaks, unless scaffolding that has left the state still owns them.
void Fingerprinter::add_unreachable_blocks() {
  for (Block& block : machine_.heap().blocks()) {
    if (unfound_blocks_ == 0) return;
    if (block.summary.live == 0 || block.kind == BlockKind::scaffolding || block.visit > epoch_)
      continue;
    find_block(block);
    drain();
  }
}

Word Fingerprinter::take() {
  machine_.settle();
  const std::size_t most_found = machine_.heap().blocks().size() + max_threads;
  if (found_.size() < most_found) found_.resize(2 * most_found);
  epoch_ = std::exchange(next_epoch, next_epoch + most_found);
  found_count_ = hashed_count_ = 0;
  unfound_threads_ = machine_.alive();
  unfound_blocks_ = machine_.heap().owned_count();
  order_.count = 0;
  order_.key = 0;

  hasher_ = {};
  hasher_.add(static_cast<Word>(machine_.spurious_wakeups_left()));
  const std::span<const std::byte> whole = machine_.observer_memory().whole;
  for (std::size_t index = 0; index < whole.size() / word_size; ++index)
    hasher_.add(element<Word>(whole, index));
  if (unfound_threads_.has(0)) find_thread(0);
  drain();
  add_remaining_threads();
  add_unreachable_blocks();
  return std::max<Word>(hasher_.value(), 1);
}

} // namespace ctlpool::engine::cached
