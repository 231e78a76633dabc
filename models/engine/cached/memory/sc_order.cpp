#include "engine/cached/memory/sc_order.hpp"

#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr std::size_t most_sc_events = std::size_t{1} << 17U;

template <class Binds> bool binds_past(const Store& store, Binds binds) {
  const Store* later = store.newer;
  while (later != nullptr && !binds(*later)) later = later->newer;
  return later != nullptr;
}

/// Two shortcuts of one length make a longer one, so any event is a logarithm of hops away.
void add_shortcut(ScOrder::Event& event) {
  const ScOrder::Event* const previous = event.shortcut = event.previous;
  if (previous == nullptr) return;
  event.earlier_ones = previous->earlier_ones + 1;
  const ScOrder::Event* const middle = previous->shortcut;
  if (middle != nullptr && middle->shortcut != nullptr &&
      previous->earlier_ones + middle->shortcut->earlier_ones == 2 * middle->earlier_ones)
    event.shortcut = middle->shortcut;
}

} // namespace

void ScOrder::begin_event(int thread, Address object) {
  Trail& trail = trails_[thread];
  const Time time = clocks_.tick(thread);
  if (trail.last != nullptr && trail.last->heard[thread] == never)
    clocks_.set(trail.last->heard[thread], time);
  if (object != 0 && object == trail.object) return;
  for (Event* event = trail.last; event != nullptr && event->left_at == never;
       event = event->previous)
    clocks_.set(event->left_at, time);
  undo_.save(trail.object);
  trail.object = object;
  clocks_.merge(trail.before_run, clocks_.of(thread));
}

ScOrder::Event& ScOrder::add_event(int thread, Time time, Address atomic, const Before& before) {
  static Event* const events = [] {
    const HostScope host;
    static const support::Region region(most_sc_events * sizeof(Event));
    return region.as<Event>();
  }();
  if (used_.events == most_sc_events) run_out_of_memory();
  undo_.save(used_);
  used_.slots.add(thread);
  Trail& trail = trails_[thread];
  Event& event = events[used_.events++];
  event = {trail.last, trail.last_fence, atomic, time, never, {}, before};
  add_shortcut(event);
  event.heard.fill(never);
  event.before.events[thread] = time;
  undo_.save(&trail, 2 * word_size);
  trail.last = &event;
  return event;
}

void ScOrder::add_fence(int thread) {
  const VectorClock& clock = clocks_.of(thread);
  Before before;
  add_for_fence(before, clock);
  clocks_.join(before.fences, clock);
  Event& fence = add_event(thread, clock[thread], 0, before);
  fence.left_at = fence.heard[thread] = fence.time;
  trails_[thread].last_fence = &fence;
  used_.has_a_fence = true;
}

void ScOrder::add_fences(Before& into, const VectorClock& clock) const {
  if (!has_a_fence()) return;
  for (const int slot : slots()) {
    const Event* fence = trails_[slot].last_fence;
    while (fence != nullptr && fence->time > clock[slot]) fence = fence->previous_fence;
    if (fence != nullptr) join(into, fence->before);
  }
}

void ScOrder::add_left_behind(Before& into, const VectorClock& clock) const {
  for (const int slot : slots()) {
    if (const Event* const event = latest_with(&Event::left_at, slot, clock))
      join(into, event->before);
  }
}

void ScOrder::add_latest(Before& into, const VectorClock& times) const {
  for (const int slot : slots()) {
    if (const Event* const event = latest_known(slot, times)) join(into, event->before);
  }
}

void ScOrder::add_for_fence(Before& into, const VectorClock& clock) const {
  for (const int slot : slots()) {
    const Event* event = latest_known(slot, clock);
    if (event != nullptr && !clocks_.knows_any(clock, event->heard)) event = event->previous;
    if (event != nullptr) join(into, event->before);
  }
  VectorClock accesses{};
  VectorClock sc_accesses{};
  for (const History& history : histories_.all()) {
    const Store* store = history.newest;
    while (store->older != nullptr && !histories_.is_seen_by(*store, clock)) store = store->older;
    clocks_.join(accesses, store->past.up_to_write);
    while (store->time > clock[store->writer]) store = store->older;
    if (store->older != nullptr) clocks_.join(sc_accesses, store->older->past.sc_accesses);
  }
  add_fences(into, accesses);
  add_latest(into, sc_accesses);
}

void ScOrder::add_for_store(Before& into, const Store& older) const {
  add_fences(into, older.past.up_to_reads);
  add_latest(into, older.past.sc_accesses);
}

ScOrder::Plan ScOrder::plan(int thread, const History& history, const Store& store,
                            const VectorClock* acquired, bool is_seq_cst, bool writes) const {
  Plan plan{clocks_.of(thread), {}, {}, is_seq_cst};
  if (acquired != nullptr) clocks_.join(plan.clock, *acquired);
  add_fences(plan.fences, plan.clock);
  if (!is_seq_cst) return plan;
  add_fences(plan.own, clocks_.of(thread));
  add_left_behind(plan.own, trails_[thread].before_run);
  for (const int slot : slots()) {
    const Event* const event = latest_known(slot, plan.clock);
    if (event != nullptr && (slot == thread || event->atomic == history.atomic))
      join(plan.own, event->before);
  }
  if (writes) add_for_store(plan.own, store);
  return plan;
}

bool ScOrder::allows(const Plan& plan, const Store& store) const {
  return !binds_past(store, [&](const Store& later) {
    return binds_follower(plan.fences, later) || (plan.is_seq_cst && binds_access(plan.own, later));
  });
}

/// An access that goes before a later store comes before every event that this store binds.
template <class Binds>
void ScOrder::put_before(const Before& source, const Store& store, Binds binds) {
  for (const int slot : slots()) {
    for (Event* event = trails_[slot].last; event != nullptr; event = event->previous) {
      if (!binds_past(store, [&](const Store& later) { return binds(event->before, later); }))
        break;
      if (&event->before == &source) continue;
      clocks_.merge(event->before.events, source.events);
      clocks_.merge(event->before.fences, source.fences);
    }
  }
}

void ScOrder::hear(int thread, Time time, Address atomic) {
  for (const int slot : slots().without(thread)) {
    Event* const event = latest_known(slot, clocks_.of(thread));
    if (event != nullptr && event->atomic == atomic && event->heard[thread] == never)
      clocks_.set(event->heard[thread], time);
  }
}

void ScOrder::add_access(int thread, Time time, const Plan& plan, const History& history,
                         Store& store, bool writes) {
  hear(thread, time, history.atomic);
  const Event* const event =
      plan.is_seq_cst ? &add_event(thread, time, history.atomic, plan.own) : nullptr;
  for (Store* later = &store; later != nullptr; later = later->newer) {
    if (writes || later != &store) clocks_.merge(later->past.up_to_write, plan.clock);
    clocks_.merge(later->past.up_to_reads, plan.clock);
    if (plan.is_seq_cst) clocks_.set(later->past.sc_accesses[thread], time);
  }
  if (store.newer == nullptr) return;
  if (has_a_fence())
    put_before(plan.fences, store, [this](const Before& before, const Store& later) {
      return binds_follower(before, later);
    });
  if (event != nullptr) put_before(event->before, store, binds_access);
}

} // namespace ctlpool::engine::cached
