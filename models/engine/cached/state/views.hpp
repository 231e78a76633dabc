#pragma once

#include <span>
#include <vector>

#include "engine/cached/state/place_names.hpp"

namespace ctlpool::engine::cached {

/// An atomic of which some thread may still see an older store.
struct OpenHistory {
  const History* history;
  bool has_summary;
  bool has_sc_accesses;
  std::uint32_t first; // in the list of all their stores, where each one's oldest comes first
  std::uint32_t count;
  Word name = 0;
};

/// Says what a clock, or a place in the order of seq_cst events, rules out: for each open history,
/// the newest store that an access may not go before. That is all that it can still decide there.
class Views {
public:
  struct Limit {
    Word kind;
    std::uint32_t history;
    std::uint32_t store;
  };

  Views(const Machine& machine, const std::vector<OpenHistory>& open,
        const std::vector<const Store*>& stores)
      : machine_(machine), order_(machine.memory.model.sc_order), open_(open), stores_(stores) {}

  void restart(const PlaceNames& names) {
    names_ = &names;
    limits_.clear();
  }
  [[nodiscard]] std::span<const Limit> limits() const { return limits_; }

  // ---- Each of these appends limits

  /// `owner` is the thread whose own clock it is, or -1. Whoever gets the clock of a store has seen
  /// that store, so it sets no plain limit in its `own` history.
  void add_clock(const VectorClock& clock, int owner, const History* own);
  /// What an access gains by reading the store, or by going right after it.
  void add_past(const Store& store);

private:
  using Before = ScOrder::Before;

  template <class Binds>
  [[nodiscard]] std::uint32_t floor_of(const OpenHistory& open, Binds binds) const;
  /// Those that are above the limits of `base`.
  void add_before(Word kind, const Before& before, const Before& base);
  void add_sc_order(const VectorClock& clock, int owner, const Before& fences);
  void add_run(int owner, const Before& left_behind);

  const Machine& machine_;
  const ScOrder& order_;
  const std::vector<OpenHistory>& open_;
  const std::vector<const Store*>& stores_;
  const PlaceNames* names_ = nullptr;
  std::vector<Limit> limits_;
};

} // namespace ctlpool::engine::cached
