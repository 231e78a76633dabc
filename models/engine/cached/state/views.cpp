#include "engine/cached/state/views.hpp"

namespace ctlpool::engine::cached {
namespace {

/// Whom a limit is for. The next number stands for the same after a fence.
enum LimitKind : std::uint8_t {
  for_any_access = 0,
  as_written = 1,
  from_fences = 2,
  from_left_behind = 4,
  for_a_fence = 6,
  from_latest = 8,
  from_own_latest = 10,
  within_a_run = 12,
  for_a_reader = 14,
  for_a_writer = 16,
};

constexpr ScOrder::Before nothing_before{};

} // namespace

template <class Binds> std::uint32_t Views::floor_of(const OpenHistory& open, Binds binds) const {
  std::uint32_t store = open.first + open.count - 1;
  while (store != open.first && !binds(*stores_[store])) --store;
  return store;
}

void Views::add_before(Word kind, const Before& before, const Before& base) {
  for (std::uint32_t index = 0; index < open_.size(); ++index) {
    const OpenHistory& open = open_[index];
    const auto add = [&](Word whose, auto binds) {
      const std::uint32_t store = floor_of(
          open, [&](const Store& later) { return binds(before, later) || binds(base, later); });
      if (store != open.first && !binds(base, *stores_[store]))
        limits_.push_back({whose, index, store});
    };
    add(kind, ScOrder::binds_access);
    if (!order_.has_a_fence()) continue;
    add(kind + 1, [this](const Before& events, const Store& store) {
      return order_.binds_follower(events, store);
    });
  }
}

void Views::add_clock(const VectorClock& clock, int owner, const History* own) {
  if (open_.empty()) return;
  const Histories& histories = machine_.memory.model.histories;
  const bool may_fence = !machine_.assumptions.holds(Assumption::no_fence_is_seq_cst);
  Before fences;
  order_.add_fences(fences, clock);
  for (std::uint32_t index = 0; index < open_.size(); ++index) {
    const auto add = [&](Word kind, auto binds) {
      if (const std::uint32_t store = floor_of(open_[index], binds); store != open_[index].first)
        limits_.push_back({kind, index, store});
    };
    if (open_[index].history != own) {
      add(for_any_access, [&](const Store& store) {
        return histories.is_seen_by(store, clock) ||
               (order_.has_a_fence() && order_.binds_follower(fences, store));
      });
    }
    // Only a seq_cst access tells a store that a fence follows from one that was just read.
    if (!may_fence || !open_[index].has_sc_accesses) continue;
    add(as_written, [&](const Store& store) {
      return store.time <= clock[store.writer] || ScOrder::binds_access(fences, store);
    });
  }
  if (!order_.slots().empty()) add_sc_order(clock, owner, fences);
}

void Views::add_sc_order(const VectorClock& clock, int owner, const Before& fences) {
  add_before(from_fences, fences, nothing_before);
  Before left_behind = fences;
  order_.add_left_behind(left_behind, clock);
  add_before(from_left_behind, left_behind, fences);
  if (!machine_.assumptions.holds(Assumption::no_fence_is_seq_cst)) {
    Before for_fence;
    order_.add_for_fence(for_fence, clock);
    add_before(for_a_fence, for_fence, Before{left_behind.events, clock});
  }
  for (const int slot : order_.slots()) {
    const ScOrder::Event* const latest = order_.latest_known(slot, clock);
    if (latest == nullptr || latest->left_at <= clock[slot]) continue;
    add_before(
        Hasher::of(slot == owner ? from_own_latest : from_latest, names_->of(latest->atomic)),
        latest->before, left_behind);
  }
  if (owner >= 0) add_run(owner, left_behind);
}

/// A seq_cst access is not bound by what its thread has learned since it last used another object.
void Views::add_run(int owner, const Before& left_behind) {
  const ScOrder::Trail& trail = order_.trail_of(owner);
  const Pending& pending = machine_.threads[owner].pending;
  const auto* const next = std::get_if<AtomicUse>(&pending.operands);
  if (trail.object == 0 ||
      (next != nullptr ? next->atomic != trail.object : pending.operation != Operation::yield))
    return;
  Before binding = trail.last != nullptr ? trail.last->before : Before();
  order_.add_fences(binding, machine_.memory.clocks.of(owner));
  order_.add_left_behind(binding, trail.before_run);
  const std::size_t count = limits_.size();
  add_before(Hasher::of(within_a_run, names_->of(trail.object)), left_behind, binding);
  if (limits_.size() != count) add_before(within_a_run, binding, nothing_before);
}

void Views::add_past(const Store& store) {
  if (open_.empty() || order_.slots().empty()) return;
  Before before;
  if (order_.has_a_fence()) {
    order_.add_fences(before, store.past.up_to_write);
    add_before(for_a_reader, before, nothing_before);
  }
  Before for_store;
  order_.add_for_store(for_store, store);
  add_before(for_a_writer, for_store, before);
}

} // namespace ctlpool::engine::cached
