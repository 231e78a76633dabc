#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/base/node.hpp"
#include "engine/cached/base/storage.hpp"
#include "engine/cached/base/undo_log.hpp"
#include "engine/cached/memory/live_list.hpp"
#include "engine/cached/reduce/assumptions.hpp"
#include "engine/cached/threads/threads.hpp"

namespace ctlpool::engine::cached {

enum class BlockKind : std::uint8_t {
  ordinary,
  fixed,       // made during set-up, so it has the same address on every schedule
  collectable, // part of the state only while something points to it, and never a leak
  library,     // allocated by code that the pass did not see: exceptions and their messages
};

/// Tells a block from every other of its schedule, whatever their addresses.
enum class BlockId : std::uint32_t {};

struct Block {
  Node node;
  Word live;     // 0 once it is freed; for a local variable, an address in its function's frame
  Address start; // for one that is only a name, that name
  const Block* successor; // once it has ended: the first block to be allocated after that
  std::uint32_t size;
  std::uint32_t usage_class; // the index of its first word in the Assumptions
  std::uint16_t usage_mask;
  std::uint8_t log_alignment;
  BlockKind kind;
  Storage storage;
  bool is_confined; // a local variable that nothing can point to after its end
  bool is_raw;      // a variable that is declared as bytes, for other objects to come and go in
  bool has_shadow;  // it has had undefined bits

  /// A large block is summarised in chunks. Each bit stands for every 64th of them.
  static constexpr std::uint32_t chunk_words = 8;
  Word dirty_chunks;
  Block* next_dirty;
  LiveLinks links;

  struct alignas(word_size) Contents {
    std::uint32_t spare_bytes; // at its end: the capacity of a vector that no element uses
    bool object_has_ended;     // they are not that, but what make_shared had put there
    bool has_member_pointers;  // see MemberBounds
    bool is_sealed : 1;        // a const variable that has its value
    bool has_tags : 1;         // see ObjectTags
  } contents;

  /// The writes of the step that allocated it, if another thread could miss them. No release comes
  /// between those, so one stands for all.
  struct Filling {
    int thread;
    std::int32_t time;
  } filling;

  [[nodiscard]] bool holds(Address address, std::size_t bytes) const {
    return live != 0 && address - start <= size && bytes <= size - (address - start);
  }
  [[nodiscard]] bool has_in_use(Address address, std::size_t bytes) const {
    return holds(address, bytes) && address + bytes <= start + size - contents.spare_bytes;
  }
  [[nodiscard]] std::uint32_t word_count() const { return (size + word_size - 1) / word_size; }
  [[nodiscard]] std::uint32_t usage_at(Address address) const {
    return usage_class + (static_cast<std::uint32_t>((address - start) / word_size) & usage_mask);
  }
};

/// The blocks of a schedule, and the map from addresses to them. A freed block keeps its place in
/// that map, so a dangling pointer still leads to it.
class Heap {
public:
  Heap(const Threads& threads, Assumptions& assumptions, UndoLog& undo);

  /// The address space that this process has for the heap: all of it, unless `ulimit -v` is tight.
  static std::size_t reserved_size();

  /// Starts a step: what exists now must be saved before it changes.
  void begin_step() {
    undo_.save(extent_);
    first_new_ = first_private_ = extent_.count;
    all_saved_ = false;
  }

  /// Zeroed, or null if the heap is full.
  Block* allocate(std::size_t size, std::size_t alignment, BlockKind kind);
  /// An identity with no memory, or null if there are too many blocks.
  Block* add_name();
  void free(Block& block);
  /// From now on a real process could give its address to another block.
  void note_end(Block& block);
  /// Gives the newest addresses back, as far as nothing can know of them.
  void take_back_confined_blocks();

  /// These two come before the first block, and are the same on every run.
  void widen_gaps(std::size_t least) { least_gap_ = least; }
  /// The program has a constant of this value, which a block at that address would be mistaken for.
  void note_number(Address number) { least_number_ = std::min(least_number_, number); }

  [[nodiscard]] BlockId id_of(const Block& block) const { return BlockId{index_of(block)}; }
  [[nodiscard]] Block& operator[](BlockId id) const {
    return blocks_[static_cast<std::uint32_t>(id)];
  }
  /// The block, live or not, that `address` points into or just past; null if there never was one.
  [[nodiscard]] Block* find(Address address) const {
    const std::size_t offset = address - heap_base;
    if (offset >= extent_.top) return nullptr;
    Block& block = (*this)[block_at_[offset / granule]];
    if (reach_.is_on() && !is_new(block)) [[unlikely]]
      reach_.note_use(block.node);
    return &block;
  }
  /// A block's identity, as a word that model code can hold.
  [[nodiscard]] Word name_of(const Block& block) const { return names_base + index_of(block); }
  [[nodiscard]] Block* find_named(Word name) const {
    return name - names_base < extent_.count ? &blocks_[name - names_base] : nullptr;
  }

  /// Its summary is out of date.
  void touch(Block& block, Word chunks = ~Word{0}) {
    if (block.dirty_chunks == 0) block.next_dirty = std::exchange(first_dirty_, &block);
    block.dirty_chunks |= chunks;
  }
  void touch(Block& block, Address address, std::size_t size) {
    constexpr std::size_t chunk_size = Block::chunk_words * word_size;
    const std::size_t offset = address - block.start;
    touch(block, offset % chunk_size + size <= chunk_size ? Word{1} << (offset / chunk_size % 64)
                                                          : ~Word{0});
  }
  /// Whether this step has allocated it, so that it has no past to save.
  [[nodiscard]] bool is_new(const Block& block) const { return index_of(block) >= first_new_; }
  void before_write(Block& block, Address address, std::size_t size) {
    touch(block, address, size);
    if (!is_new(block) && !all_saved_) undo_.save_around(address, size);
  }
  void before_unseen_writes();
  /// The same, for code that is known to write only to blocks that the library allocated.
  void before_writes_to_exceptions();

  /// Whether no other thread can know of the block yet.
  [[nodiscard]] bool is_private(const Block& block) const {
    return index_of(block) >= first_private_ || is_unshared_local(block);
  }
  /// Whether it is a local variable of the running thread, of a class that no other has used.
  [[nodiscard]] bool is_unshared_local(const Block& block) const {
    if (block.storage != Storage::local) [[likely]]
      return false;
    if (!in_stack_of(threads_.current(), block.live)) assumptions_.note_sharing(block.usage_class);
    return !assumptions_.is_shared(block.usage_class);
  }
  /// The same for any thread. The node may be a thread's.
  [[nodiscard]] bool is_unshared_local_of(int slot, const Node& node) const {
    if (address_of(&node) - address_of(blocks_) >= extent_.count * sizeof(Block)) return false;
    const auto& block = reinterpret_cast<const Block&>(node);
    return block.storage == Storage::local && in_stack_of(slot, block.live) &&
           !assumptions_.is_shared(block.usage_class);
  }
  void publish() { first_private_ = extent_.count; }

  /// Of the live ones.
  template <class Visit> void for_each_changed(Visit visit) const {
    for (Block* block = first_dirty_; block != nullptr; block = block->next_dirty) {
      if (block->live != 0) visit(*block);
    }
  }
  template <class Summarise> void settle(Summarise summarise) {
    for_each_changed(summarise);
    forget_changes();
  }
  [[nodiscard]] bool has_changed_only_locals() const {
    const Block* block = first_dirty_;
    while (block != nullptr && block->storage == Storage::local) block = block->next_dirty;
    return block == nullptr;
  }
  /// After backtracking to a settled state.
  void forget_changes() {
    for (Block* block = first_dirty_; block != nullptr; block = block->next_dirty)
      block->dirty_chunks = 0;
    first_dirty_ = nullptr;
  }

  /// In the order of their identities.
  [[nodiscard]] std::span<Block> blocks() const { return {blocks_, extent_.count}; }
  [[nodiscard]] LiveRange<Block> live_blocks() const {
    return {blocks_, extent_.ends.newer, &LiveLinks::newer};
  }
  [[nodiscard]] LiveRange<Block> live_blocks_from_the_newest() const {
    return {blocks_, extent_.ends.older, &LiveLinks::older};
  }
  /// Live or not.
  [[nodiscard]] std::span<Block* const> fixed_blocks() const {
    return {fixed_.data(), extent_.fixed};
  }
  /// Live blocks that are not collectable.
  [[nodiscard]] std::uint32_t owned_count() const { return extent_.owned; }

private:
  struct alignas(word_size) Extent {
    std::uint32_t top = 0;
    std::uint32_t count = 0;
    std::uint32_t owned = 0;
    std::uint32_t fixed = 0;
    std::uint32_t fixed_bytes = 0;    // as if they had no gaps
    std::uint32_t of_the_library = 0; // live ones
    LiveLinks ends; // it stands before the oldest live block, and after the newest
  };

  [[nodiscard]] std::uint32_t index_of(const Block& block) const {
    return static_cast<std::uint32_t>(&block - blocks_);
  }
  void save_whole(Block& block);
  LiveLinks& edit_links(std::uint32_t index);

  const Threads& threads_;
  Reach& reach_ = threads_.reach();
  Assumptions& assumptions_;
  UndoLog& undo_;
  std::size_t capacity_ = reserved_size();
  std::size_t block_limit_;
  std::size_t least_gap_ = least_gap;
  Address least_number_ = heap_base + heap_size;
  Block* blocks_;
  BlockId* block_at_; // for each granule
  Extent extent_;
  std::array<Block*, Assumptions::fixed_words * word_size / granule> fixed_{};
  Block* first_dirty_ = nullptr;
  std::uint32_t first_new_ = 0;
  std::uint32_t first_private_ = 0;
  bool all_saved_ = false;
};

} // namespace ctlpool::engine::cached
