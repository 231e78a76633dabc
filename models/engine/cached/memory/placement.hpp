#pragma once

#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "engine/cached/memory/heap.hpp"
#include "engine/cached/threads/execution.hpp"

namespace ctlpool::engine::cached {

/// What a schedule has decided about where its blocks would lie in a real process. The model's own
/// addresses say nothing about that. So each question that a program asks about them is answered
/// in every way that fits the earlier answers, and the answers are part of the state.
class Placement {
public:
  struct Decision {
    enum class Kind : std::uint8_t {
      rank,    // `value` orders the block among the others that have one
      residue, // the block's start is `value`, modulo `modulus`
      bucket,  // a hash table with `modulus` buckets puts the pointer at `offset` into `value`
      apart,   // `other` does not start `offset` bytes after the block does
      reuse,   // the block lies where `other` did, and no pointer refers to that part any more
    };
    Kind kind;
    const Block* block;
    const Block* other = nullptr;
    Word value = 0;
    Word modulus = 0;
    Word offset = 0;
  };

  Placement(Execution& execution, UndoLog& undo) : execution_(execution), undo_(undo) {}

  [[nodiscard]] std::span<const Decision> decisions() const { return {decisions_.data(), count_}; }

  /// Whether an allocator could give the two the same address: one ended before the other began.
  [[nodiscard]] bool have_separate_lives(const Block& left, const Block& right) const;

  /// Each of these may choose. One that says that two blocks share an address has noted the reuse,
  /// and the caller must redirect the pointers to the earlier one.
  /// Whether the right block starts `shift` bytes after the left one, which may be negative.
  bool overlap(const Block& left, const Block& right, Word shift);
  /// Gives the block a rank. Returns the block whose address it shares, if any.
  const Block* give_rank(const Block& block);
  [[nodiscard]] std::optional<Word> rank_of(const Block& block) const;
  /// Nothing if there are too many possibilities to try.
  std::optional<Word> start_modulo(const Block& block, Word modulus);
  Word bucket_of(const Block& block, Word offset, Word buckets);

private:
  struct Residue {
    Word value;
    Word modulus;
  };

  [[nodiscard]] auto of_kind(Decision::Kind kind) const {
    return decisions() | std::views::filter([kind](const Decision& it) { return it.kind == kind; });
  }
  void decide(const Decision& decision);
  [[nodiscard]] Residue residue_of(const Block& block) const;
  [[nodiscard]] bool may_share(const Block& left, const Block& right, Word shift) const;
  [[nodiscard]] bool fit_their_residues(const Block& left, const Block& right, Word shift) const;
  void note_reuse(const Block& left, const Block& right, Word shift);

  Execution& execution_;
  UndoLog& undo_;
  std::vector<Decision> decisions_;
  std::size_t count_ = 0;
};

} // namespace ctlpool::engine::cached
