#include "engine/cached/state/summaries.hpp"

#include <algorithm>
#include <cstring>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/base/signed_arithmetic.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

namespace {

// Nodes keep their last mention, so this rises across all the searches of a process.
Word mentions = 0;

} // namespace

/// Turns words into a hash and a list of edges. It is inlined so that the hash stays in registers.
class Summaries::Builder {
public:
  Builder(Summaries& summaries, int own_stack)
      : summaries_(summaries), machine_(summaries.machine_), own_stack_(own_stack),
        keeps_addresses_(machine_.keeps_addresses()),
        first_edge_(static_cast<std::uint32_t>(summaries.edge_count_)), next_edge_(first_edge_) {}

  void add_plain(Word value) { hasher_.add(value); }
  [[gnu::always_inline]] void add(Word value) {
    hasher_.add(in_model(without_tag(value)) ? rename(without_tag(value)) + tag_of(value) : value);
  }

  [[gnu::always_inline]] void add_bytes(Address start, std::size_t size) {
    for (; size >= word_size; start += word_size, size -= word_size) {
      Word value = 0;
      std::memcpy(&value, at(start), word_size);
      add(value);
    }
    for (; size > 0; ++start, --size) add_plain(*at<std::uint8_t>(start));
  }

  [[gnu::always_inline]] void add_part(const Node::Summary& part) {
    hasher_.add(part.hash);
    for (std::uint32_t edge = part.first_edge; edge < part.first_edge + part.edge_count; ++edge)
      hasher_.add(edge_to(*summaries_.edges_[edge]));
  }

  /// A shadow of zeros adds nothing, so it equals none.
  [[gnu::always_inline]] void add_shadow(std::span<const Word> shadow) {
    if (std::ranges::all_of(shadow, [](Word bits) { return bits == 0; })) return;
    for (const Word bits : shadow) add_plain(bits);
  }

  Node::Summary finish(bool must_be_found) {
    summaries_.edge_count_ = next_edge_;
    mentions += next_edge_ - first_edge_;
    return {hasher_.value(), first_edge_, next_edge_ - first_edge_, must_be_found ? 1U : 0U};
  }

private:
  /// What stands for a pointer. It stays within the model's addresses, so no plain word equals it.
  [[gnu::always_inline]] Word rename(Address pointer) {
    if (keeps_addresses_) [[unlikely]]
      hasher_.add(pointer);
    if (in_stacks(pointer)) {
      const int owner = stack_owner(pointer);
      if (owner != own_stack_) hasher_.add(edge_to(machine_.threads.node_of(owner)));
      return stacks_base + (stack_top(owner) - pointer);
    }
    const Heap& heap = machine_.memory.heap;
    Block* const block = is_name(pointer) ? heap.find_named(pointer) : heap.find(pointer);
    if (block == nullptr || block->kind == BlockKind::fixed) return pointer;
    hasher_.add(edge_to(block->node));
    return is_name(pointer) ? names_base : heap_base + (pointer - block->start);
  }

  /// A thread holds the same pointer in frame after frame; one edge serves them all.
  [[gnu::always_inline]] Word edge_to(Node& node) {
    std::vector<Node*>& edges = summaries_.edges_;
    if (next_edge_ + edge_padding >= edges.size()) [[unlikely]]
      edges.resize(2 * edges.size());
    // Whether the node is new cannot be predicted, so this does the same work either way.
    const bool is_new = node.mention <= mentions_before_;
    edges[next_edge_] = &node;
    next_edge_ += is_new ? 1 : 0;
    node.mention = is_new ? mentions_before_ + (next_edge_ - first_edge_) : node.mention;
    return heap_base - (node.mention - mentions_before_);
  }

  Summaries& summaries_;
  Machine& machine_;
  int own_stack_;
  bool keeps_addresses_;
  std::uint32_t first_edge_;
  std::uint32_t next_edge_;
  Word mentions_before_ = mentions;
  Hasher hasher_;
};

[[gnu::always_inline]] inline void Summaries::add_words(Builder& builder, const Block& block,
                                                        std::uint32_t first, std::uint32_t end) {
  const Word* const words = at(block.start);
  const WordUsage* const usage = &machine_.assumptions.word(block.usage_class);
  // The C++ runtime reads its own blocks unseen, and a pointer decides what leaks.
  const Word may_hide = block.kind == BlockKind::library ? 0 : ~Word{0};
  for (std::uint32_t index = first; index < end; ++index) {
    if (in_model(without_tag(words[index]))) builder.add(words[index]);
    else builder.add_plain(words[index] & ~(usage[index & block.usage_mask].write_only & may_hide));
  }
  if (block.has_shadow)
    builder.add_shadow(machine_.memory.shadows.words_of(block).subspan(first, end - first));
  if (!machine_.assumptions.holds(Assumption::counters_cannot_overflow)) [[unlikely]] {
    for (std::uint32_t index = first; index < end; ++index) {
      const Word counters = words[index] & usage[index & block.usage_mask].write_only;
      if (!in_model(without_tag(words[index])) && holds_a_large_count(counters))
        builder.add_plain(counters + index);
    }
  }
  if (block.contents.has_member_pointers) [[unlikely]]
    builder.add_shadow(machine_.memory.members.words_of(block).subspan(first, end - first));
  for (std::uint32_t index = first; block.contents.has_tags && index < end; ++index) {
    if (const Word tags = machine_.memory.tags.in_state(block, address_of(words + index))) {
      builder.add_plain(~Word{index});
      builder.add_plain(tags);
    }
  }
}

/// Gaps keep the chunks of different blocks apart, so a chunk is known by its address.
std::span<const Node::Summary> Summaries::summarise_chunks(const Block& block) {
  constexpr std::size_t chunk_size = Block::chunk_words * word_size;
  static_assert(chunk_size <= least_gap);
  static const support::Region all(Heap::reserved_size() / chunk_size * sizeof(Node::Summary));
  const std::span chunks(all.as<Node::Summary>() + (block.start - heap_base) / chunk_size,
                         (block.size + chunk_size - 1) / chunk_size);
  for (std::uint32_t index = 0; index < chunks.size(); ++index) {
    if ((block.dirty_chunks >> (index % 64) & 1U) == 0) continue;
    Builder builder(*this, -1);
    const std::uint32_t first = index * Block::chunk_words;
    add_words(builder, block, first, std::min(first + Block::chunk_words, block.word_count()));
    machine_.undo.save(chunks[index]);
    chunks[index] = builder.finish(false);
  }
  return chunks;
}

void Summaries::summarise(Block& block) {
  const bool is_large = block.word_count() > Block::chunk_words;
  const auto chunks = is_large ? summarise_chunks(block) : std::span<const Node::Summary>();
  Builder builder(*this, -1);
  if (!is_large) add_words(builder, block, 0, block.word_count());
  for (const Node::Summary& chunk : chunks) builder.add_part(chunk);
  if (block.contents.spare_bytes != 0) [[unlikely]]
    builder.add_plain(block.contents.spare_bytes);
  // Usage is learned by class, so blocks of different classes must not stand in for each other.
  builder.add_plain(static_cast<Word>(block.storage) << 56U | Word{block.log_alignment} << 50U |
                    Word{block.usage_class} << 32U | block.size);
  if (machine_.keeps_addresses()) builder.add_plain(block.start);
  machine_.undo.save(block.node.summary);
  block.node.summary = builder.finish(block.kind != BlockKind::collectable);
}

void Summaries::summarise(int slot) {
  const Thread& thread = machine_.threads[slot];
  Builder builder(*this, slot);
  builder.add_plain(static_cast<Word>(thread.pending.operation) | Word{thread.uncaught_exceptions}
                                                                      << 8U);
  builder.add_plain(thread.history + (machine_.keeps_addresses() ? slot : 0));
  for (const Word value : thread.pending.words()) builder.add(value);
  for (const Word value : {thread.group, thread.value, thread.caught_exceptions})
    builder.add(value);
  if (machine_.program.mixes_accesses) {
    for (const Word value : thread.own_words) builder.add(value);
  }
  thread.for_each_frame(
      [&](const CallSite& site, const Word* values) {
        builder.add_plain(address_of(&site));
        for (std::uint32_t index = 0; index < site.value_count; ++index) builder.add(values[index]);
      },
      [&](Address start, std::size_t size) { builder.add_bytes(start, size); });
  for (const TrailingAccesses::Access& access : machine_.execution.trailing_of(slot)) {
    builder.add(access.word);
    builder.add_plain(access.read);
    builder.add_plain(access.written);
  }
  machine_.threads.node_of(slot).summary = builder.finish(false);
  machine_.threads.own_contents_of(slot) = 0;
}

void Summaries::settle() {
  const ThreadSet changed = machine_.threads.take_changed();
  if (changed.empty()) return; // only a thread changes a block
  machine_.undo.save(edge_count_);
  machine_.memory.heap.settle([this](Block& block) { summarise(block); });
  for (const int slot : changed) {
    if (machine_.threads.alive().has(slot)) summarise(slot);
    else machine_.threads.node_of(slot).summary = {};
  }
}

} // namespace ctlpool::engine::cached
