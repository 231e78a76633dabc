#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/cached/state/state_table.hpp"
#include "engine/cached/state/subject_order.hpp"

namespace ctlpool::engine::cached {

/// Sets of outcomes, each stored once and known by a number.
///
/// What has been recorded so far is not part of a state, which lets schedules that differ only in
/// their past fall together. Instead each finished state keeps the set of outcomes that can still
/// be recorded from it, by place in its SubjectOrder, and a state's set is built from its
/// successors'.
class OutcomeSets {
public:
  using Id = std::uint32_t;
  using Packed = __uint128_t;              // an outcome, with four bits a subject
  static constexpr Id no_outcome = 0;      // no end can be reached
  static constexpr Id nothing_further = 1; // the set of an end state

  OutcomeSets(std::size_t most_bytes, support::Sharing sharing);

  /// Forgets all sets. No other process may be using them.
  void clear();

  Id unite(Id left, Id right) {
    if (left == right || right == no_outcome) return left;
    return left == no_outcome ? right : unite_distinct(left, right);
  }
  /// A value must be below 16.
  static Packed pack(const Outcome& outcome);
  /// Adds what a step recorded to every member.
  Id extend(Id set, Packed recorded) {
    return recorded == 0 || set == no_outcome ? set : add_to_members(set, recorded);
  }
  /// From subjects to places in the order, and back.
  Id by_place(Id set, const SubjectOrder& order) { return permute(set, order, true); }
  Id by_subject(Id set, const SubjectOrder& order) { return permute(set, order, false); }

  [[nodiscard]] std::vector<Outcome> members(Id set) const;

private:
  struct Memo {
    Word key = 0;
    Id result = no_outcome;
  };

  [[nodiscard]] std::span<const Packed> packed_members(Id set) const;
  template <class Build> Id memoised(Word key, Build build);
  template <class Build> Id compute(Word key, Build build);
  Id intern();
  Id add_to_members(Id set, Packed added);
  Id unite_distinct(Id left, Id right);
  Id permute(Id set, const SubjectOrder& order, bool to_places);

  support::Region
      store_; // at each id, a length and then the sorted members; at 0, the next free id
  StateTable ids_;
  std::vector<Memo> memos_;
  std::size_t misses_ = 0;
  std::vector<Packed> scratch_;
};

} // namespace ctlpool::engine::cached
