#include "engine/cached/memory/placement.hpp"

#include <algorithm>
#include <numeric>

#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr Word most_answers = 255;

bool ended_before(const Block& earlier, const Block& later) {
  return earlier.successor != nullptr && &later >= earlier.successor;
}

bool is_positive(Word shift) { return static_cast<std::int64_t>(shift) > 0; }

Word add_modulo(Word value, Word shift, Word modulus) {
  return (is_positive(shift) ? value + shift : value + modulus - -shift % modulus) % modulus;
}

/// Stacks, the heap and threads' records lie apart.
int region_of(const Block& block) {
  if (block.storage == Storage::global) return 0;
  if (block.storage == Storage::local) return 1;
  if (block.storage == Storage::of_a_thread) return 2;
  return block.kind == BlockKind::collectable && block.storage != Storage::of_a_coroutine ? 3 : 4;
}

} // namespace

void Placement::decide(const Decision& decision) {
  const HostScope host;
  undo_.save(count_);
  decisions_.resize(count_++, decision);
  decisions_.push_back(decision);
}

bool Placement::have_separate_lives(const Block& left, const Block& right) const {
  if (region_of(left) != region_of(right) ||
      !(ended_before(left, right) || ended_before(right, left)))
    return false;
  return std::ranges::all_of(of_kind(Decision::Kind::reuse), [&](const Decision& reuse) {
    return (reuse.block != &left || have_separate_lives(*reuse.other, right)) &&
           (reuse.block != &right || have_separate_lives(*reuse.other, left));
  });
}

bool Placement::fit_their_residues(const Block& left, const Block& right, Word shift) const {
  const Residue ours = residue_of(left);
  const Residue theirs = residue_of(right);
  const Word common = std::gcd(ours.modulus, theirs.modulus);
  // The model aligns every block as malloc does, but a stack is packed more tightly.
  if (left.storage == Storage::local && common <= granule) return true;
  return add_modulo(ours.value, shift, common) == theirs.value % common;
}

bool Placement::may_share(const Block& left, const Block& right, Word shift) const {
  // Two ranks keep the starts of the blocks apart, and leave only an overlap in their order.
  const std::optional<Word> our_rank = rank_of(left);
  const std::optional<Word> their_rank = rank_of(right);
  const bool is_out_of_order =
      our_rank && their_rank && (shift == 0 || (our_rank < their_rank) != is_positive(shift));
  if (!have_separate_lives(left, right) || is_out_of_order ||
      !fit_their_residues(left, right, shift))
    return false;
  for (const Decision& decision : decisions()) {
    if (decision.block != &left && decision.block != &right) continue;
    const Block* const opposite = decision.block == &left ? &right : &left;
    const Word distance = decision.block == &left ? shift : -shift;
    if (decision.other == opposite &&
        (decision.kind == Decision::Kind::reuse || decision.offset == distance))
      return false;
    const auto contradicts = [&](const Decision& bucket) {
      return bucket.block == opposite && bucket.modulus == decision.modulus &&
             bucket.offset == decision.offset - distance && bucket.value != decision.value;
    };
    if (decision.kind == Decision::Kind::bucket &&
        std::ranges::any_of(of_kind(Decision::Kind::bucket), contradicts))
      return false;
  }
  return true;
}

void Placement::note_reuse(const Block& left, const Block& right, Word shift) {
  const Block* const earlier = std::min(&left, &right);
  const Block* const later = std::max(&left, &right);
  if (later == &left) shift = -shift;
  for (std::size_t index = 0, count = count_; index < count; ++index) {
    Decision inherited = decisions_[index];
    const bool has_offset =
        inherited.kind == Decision::Kind::bucket || inherited.kind == Decision::Kind::apart;
    if (inherited.block == earlier) {
      if (inherited.kind == Decision::Kind::rank && rank_of(*later)) continue;
      inherited.block = later;
      inherited.offset -= has_offset ? shift : 0;
      if (inherited.kind == Decision::Kind::residue)
        inherited.value = add_modulo(inherited.value, shift, inherited.modulus);
    } else if (inherited.other == earlier) {
      inherited.other = later;
      inherited.offset += has_offset ? shift : 0;
    } else {
      continue;
    }
    decide(inherited);
  }
  decide({Decision::Kind::reuse, later, earlier});
}

bool Placement::overlap(const Block& left, const Block& right, Word shift) {
  if (!may_share(left, right, shift)) return false;
  const bool shares = execution_.choose(2) == 1;
  if (shares) note_reuse(left, right, shift);
  else
    decide({.kind = Decision::Kind::apart,
            .block = std::min(&left, &right),
            .other = std::max(&left, &right),
            .offset = &left < &right ? shift : -shift});
  return shares;
}

std::optional<Word> Placement::rank_of(const Block& block) const {
  for (const Decision& rank : of_kind(Decision::Kind::rank)) {
    if (rank.block == &block) return rank.value;
  }
  return std::nullopt;
}

const Block* Placement::give_rank(const Block& block) {
  // Each new rank halves a gap between the others, which 64 bits allow so many times.
  constexpr std::size_t most_ranks = 60;
  std::array<Word, most_ranks + 2> bounds{0, ~Word{0}};
  std::array<const Block*, most_ranks> twins{};
  std::size_t ranks = 0;
  std::size_t twin_count = 0;
  for (const Decision& rank : of_kind(Decision::Kind::rank)) {
    const auto is_replaced = [&](const Decision& reuse) { return reuse.other == rank.block; };
    if (std::ranges::any_of(of_kind(Decision::Kind::reuse), is_replaced)) continue;
    if (ranks == most_ranks)
      execution_.reach_limit(
          "the limit of 60 objects whose addresses one schedule may put in order");
    bounds.at(2 + ranks++) = rank.value;
    if (may_share(block, *rank.block, 0)) twins.at(twin_count++) = rank.block;
  }
  std::sort(bounds.begin(), bounds.begin() + 2 + ranks);

  const auto answer =
      static_cast<std::size_t>(execution_.choose(static_cast<int>(ranks + 1 + twin_count)));
  if (answer > ranks) {
    const Block* const twin = twins.at(answer - ranks - 1);
    note_reuse(block, *twin, 0);
    return twin;
  }
  const std::size_t gap = ranks - answer; // the first answer is the order of allocation, mostly
  decide({.kind = Decision::Kind::rank,
          .block = &block,
          .value = std::midpoint(bounds.at(gap), bounds.at(gap + 1))});
  return nullptr;
}

Placement::Residue Placement::residue_of(const Block& block) const {
  Residue known{0, Word{1} << block.log_alignment};
  for (const Decision& residue : of_kind(Decision::Kind::residue)) {
    if (residue.block != &block) continue;
    // The Chinese remainder theorem, by trial: the moduli differ by small factors.
    const Word modulus = std::lcm(known.modulus, residue.modulus);
    while (known.value % residue.modulus != residue.value && known.value < modulus)
      known.value += known.modulus;
    known.modulus = modulus;
  }
  return known;
}

std::optional<Word> Placement::start_modulo(const Block& block, Word modulus) {
  constexpr Word largest_modulus = Word{1} << 31U;
  const Residue known = residue_of(block);
  if (known.modulus % modulus == 0) return known.value % modulus;
  if (modulus > largest_modulus || known.modulus > largest_modulus) return std::nullopt;
  const Word answers = std::lcm(known.modulus, modulus) / known.modulus;
  if (answers > most_answers) return std::nullopt;
  const Word value =
      (known.value + known.modulus * execution_.choose(static_cast<int>(answers))) % modulus;
  decide({.kind = Decision::Kind::residue, .block = &block, .value = value, .modulus = modulus});
  return value;
}

// A table's behaviour depends on which keys share a bucket, and not on the buckets' numbers. So a
// key goes into one that is in use, or into the next.
Word Placement::bucket_of(const Block& block, Word offset, Word buckets) {
  Word used = 0;
  for (const Decision& bucket : of_kind(Decision::Kind::bucket)) {
    if (bucket.modulus != buckets) continue;
    if (bucket.block == &block && bucket.offset == offset) return bucket.value;
    used = std::max(used, bucket.value + 1);
  }
  const Word answers = std::min(used + 1, buckets);
  if (answers > most_answers)
    execution_.reach_limit("the limit of 255 addresses that one schedule may hash");
  const Word value = answers - 1 - execution_.choose(static_cast<int>(answers));
  decide({Decision::Kind::bucket, &block, nullptr, value, buckets, offset});
  return value;
}

} // namespace ctlpool::engine::cached
