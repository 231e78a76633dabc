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

/// Stacks, the heap and threads' records lie apart.
int region_of(const Block& block) {
  if (block.storage == Storage::global) return 0;
  if (block.storage == Storage::local) return 1;
  if (block.storage == Storage::of_a_thread) return 2;
  return block.kind == BlockKind::collectable ? 3 : 4;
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

bool Placement::may_share(const Block& left, const Block& right) const {
  if (!have_separate_lives(left, right) || (rank_of(left) && rank_of(right))) return false;
  const Residue ours = residue_of(left);
  const Residue theirs = residue_of(right);
  const Word common = std::gcd(ours.modulus, theirs.modulus);
  if (ours.value % common != theirs.value % common) return false;
  for (const Decision& decision : decisions()) {
    if (decision.block != &left && decision.block != &right) continue;
    const Block* const opposite = decision.block == &left ? &right : &left;
    if (decision.kind == Decision::Kind::apart && decision.other == opposite) return false;
    const auto contradicts = [&](const Decision& bucket) {
      return bucket.block == opposite && bucket.modulus == decision.modulus &&
             bucket.offset == decision.offset && bucket.value != decision.value;
    };
    if (decision.kind == Decision::Kind::bucket &&
        std::ranges::any_of(of_kind(Decision::Kind::bucket), contradicts))
      return false;
  }
  return true;
}

void Placement::note_reuse(const Block& left, const Block& right) {
  const Block* const earlier = std::min(&left, &right);
  const Block* const later = std::max(&left, &right);
  for (std::size_t index = 0, count = count_; index < count; ++index) {
    Decision inherited = decisions_[index];
    if (inherited.block == earlier) inherited.block = later;
    else if (inherited.other == earlier) inherited.other = later;
    else continue;
    decide(inherited);
  }
  decide({Decision::Kind::reuse, later, earlier});
}

bool Placement::share_an_address(const Block& left, const Block& right) {
  if (!may_share(left, right)) return false;
  const bool shares = execution_.choose(2) == 1;
  if (shares) note_reuse(left, right);
  else decide({Decision::Kind::apart, std::min(&left, &right), std::max(&left, &right)});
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
    if (may_share(block, *rank.block)) twins.at(twin_count++) = rank.block;
  }
  std::sort(bounds.begin(), bounds.begin() + 2 + ranks);

  const auto answer =
      static_cast<std::size_t>(execution_.choose(static_cast<int>(ranks + 1 + twin_count)));
  if (answer > ranks) {
    const Block* const twin = twins.at(answer - ranks - 1);
    note_reuse(block, *twin);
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
