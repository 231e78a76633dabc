#include "engine/cached/state/outcome_sets.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <bitset>
#include <iterator>

#include "engine/cached/base/hasher.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr unsigned value_bits = 4;
constexpr unsigned value_mask = (1U << value_bits) - 1;
constexpr std::size_t fewest_memos = 256;
constexpr std::size_t most_memos = std::size_t{1} << 18U;

enum class Computation : std::uint8_t { unite, extend, by_place, by_subject };

Word low_half(__uint128_t value) { return static_cast<Word>(value); }
Word high_half(__uint128_t value) { return static_cast<Word>(value >> 64U); }

/// The subject at each place. Those that the state does not refer to come last.
std::array<std::uint8_t, max_subjects> subjects_in(const SubjectOrder& order) {
  std::array<std::uint8_t, max_subjects> subjects{};
  std::size_t count = 0;
  std::bitset<max_subjects> is_placed;
  for (; count < max_subjects && order.subjects[count] != 0; ++count) {
    subjects[count] = order.subjects[count] - 1;
    is_placed.set(subjects[count]);
  }
  for (std::uint8_t subject = 0; subject < max_subjects; ++subject) {
    if (!is_placed[subject]) subjects[count++] = subject;
  }
  return subjects;
}

} // namespace

OutcomeSets::OutcomeSets(std::size_t most_bytes, support::Sharing sharing)
    : store_(std::min(most_bytes, sizeof(Packed) << 31U), sharing), ids_(most_bytes / 4, sharing) {
  clear();
}

void OutcomeSets::clear() {
  ids_.clear();
  memos_.assign(fewest_memos, {});
  misses_ = 0;
  scratch_ = {0};
  *store_.as<Word>() = nothing_further;
  intern();
}

std::span<const OutcomeSets::Packed> OutcomeSets::packed_members(Id set) const {
  const Packed* const entry = store_.as<Packed>() + set;
  return {entry + 1, set == no_outcome ? 0 : low_half(*entry)};
}

OutcomeSets::Id OutcomeSets::intern() {
  Hasher hasher;
  for (const Packed member : scratch_) {
    hasher.add(low_half(member));
    hasher.add(high_half(member));
  }
  const Word key = std::max<Word>(hasher.value(), 1);
  if (const auto known = ids_.find(key)) return *known;
  const Word id = std::atomic_ref(*store_.as<Word>()).fetch_add(scratch_.size() + 1);
  if ((id + scratch_.size() + 1) * sizeof(Packed) > store_.size()) throw std::bad_alloc();
  Packed* const entry = store_.as<Packed>() + id;
  *entry = scratch_.size();
  std::ranges::copy(scratch_, entry + 1);
  ids_.put(key, static_cast<Id>(id));
  return static_cast<Id>(id);
}

template <class Build> OutcomeSets::Id OutcomeSets::memoised(Word key, Build build) {
  const Memo& memo = memos_[key & (memos_.size() - 1)];
  return memo.key == key ? memo.result : compute(key, build);
}

template <class Build>
[[gnu::noinline]] OutcomeSets::Id OutcomeSets::compute(Word key, Build build) {
  if (++misses_ > memos_.size() && memos_.size() < most_memos) memos_.assign(4 * memos_.size(), {});
  scratch_.clear();
  build();
  const Id result = intern();
  memos_[key & (memos_.size() - 1)] = {key, result};
  return result;
}

OutcomeSets::Id OutcomeSets::unite_distinct(Id left, Id right) {
  return memoised(Hasher::of(Computation::unite, left, right), [&] {
    std::ranges::set_union(packed_members(left), packed_members(right),
                           std::back_inserter(scratch_));
  });
}

OutcomeSets::Packed OutcomeSets::pack(const Outcome& outcome) {
  std::array<std::uint8_t, sizeof(Packed)> pairs{};
  for (std::size_t pair = 0; pair < pairs.size(); ++pair)
    pairs[pair] =
        static_cast<std::uint8_t>(outcome[2 * pair] | outcome[2 * pair + 1] << value_bits);
  return std::bit_cast<Packed>(pairs);
}

OutcomeSets::Id OutcomeSets::add_to_members(Id set, Packed added) {
  return memoised(Hasher::of(Computation::extend, set, low_half(added), high_half(added)), [&] {
    for (const Packed member : packed_members(set)) scratch_.push_back(member | added);
  });
}

OutcomeSets::Id OutcomeSets::permute(Id set, const SubjectOrder& order, bool to_places) {
  if (set <= nothing_further) return set;
  const Computation computation = to_places ? Computation::by_place : Computation::by_subject;
  return memoised(Hasher::of(computation, set, order.key()), [&] {
    const auto subjects = subjects_in(order);
    for (const Packed member : packed_members(set)) {
      Packed moved = 0;
      for (unsigned place = 0; place < max_subjects; ++place) {
        const unsigned from = to_places ? subjects[place] : place;
        const unsigned to = to_places ? place : subjects[place];
        moved |= (member >> (from * value_bits) & value_mask) << (to * value_bits);
      }
      scratch_.push_back(moved);
    }
    std::ranges::sort(scratch_);
  });
}

std::vector<Outcome> OutcomeSets::members(Id set) const {
  std::vector<Outcome> outcomes;
  for (const Packed member : packed_members(set)) {
    Outcome& outcome = outcomes.emplace_back();
    for (unsigned subject = 0; subject < max_subjects; ++subject)
      outcome[subject] = static_cast<std::uint8_t>(member >> (subject * value_bits) & value_mask);
  }
  return outcomes;
}

} // namespace ctlpool::engine::cached
