#pragma once

#include <array>

#include "engine/cached/base/thread_set.hpp"
#include "engine/cached/memory/histories.hpp"

namespace ctlpool::engine::cached {

/// RC11 asks that its relation among seq_cst accesses and fences has no cycle. That relation need
/// not follow the schedule, so this keeps what comes before each such event, and rules out the
/// stale accesses that would close a cycle. docs/weak-memory.md has the argument.
class ScOrder {
public:
  /// A set of events that holds all that come before any of them.
  struct Before {
    VectorClock events{}; // each thread's latest
    VectorClock fences{}; // joins the clocks of the fences among them
  };

  struct Event {
    Event* previous; // of its thread
    Event* previous_fence;
    Address atomic; // 0 for a fence
    Time time;
    Time left_at;      // its thread's first event elsewhere
    VectorClock heard; // its thread's next event, and the others' first at this atomic after it
    Before before;     // itself included
    Event* shortcut = nullptr; // to an earlier one of its thread, so that a spin makes no long walk
    std::uint32_t earlier_ones = 0;
  };

  /// An access that is about to read `store`, or to go right after it.
  struct Plan {
    VectorClock clock; // with what it acquires
    Before fences;     // those that happen before it
    Before own;        // if it is seq_cst
    bool is_seq_cst;
  };

  /// What binds a thread's next seq_cst access, apart from its clock.
  struct Trail {
    Event* last = nullptr;
    Event* last_fence = nullptr;
    Address object = 0;       // of its latest event
    VectorClock before_run{}; // its clock before it turned to that object
  };

  ScOrder(VectorClocks& clocks, Histories& histories, UndoLog& undo)
      : clocks_(clocks), histories_(histories), undo_(undo) {}

  /// Comes before every event, seq_cst or not. An object of 0 differs from every other.
  void begin_event(int thread, Address object);
  void add_fence(int thread);

  /// `acquired` is null unless the access acquires.
  [[nodiscard]] Plan plan(int thread, const History& history, const Store& store,
                          const VectorClock* acquired, bool is_seq_cst, bool writes) const;
  [[nodiscard]] bool allows(const Plan& plan, const Store& store) const;
  /// `store` is the one that the access has read, or else written.
  void add_access(int thread, Time time, const Plan& plan, const History& history, Store& store,
                  bool writes);

  /// Whether these events keep an access from going before the store: one that is seq_cst and comes
  /// after them, or any that happens after a fence which does.
  [[nodiscard]] static bool binds_access(const Before& before, const Store& store) {
    return store.time <= before.fences[store.writer] ||
           (store.is_in_sc_order && store.time <= before.events[store.writer]);
  }
  [[nodiscard]] bool binds_follower(const Before& before, const Store& store) const {
    return binds_access(before, store) || histories_.is_seen_by(store, before.fences);
  }

  // ---- Each of these adds to `into` what comes before a certain event that is yet to come

  /// Any access with this clock.
  void add_fences(Before& into, const VectorClock& clock) const;
  /// A seq_cst access whose thread has had this clock at another object.
  void add_left_behind(Before& into, const VectorClock& clock) const;
  /// A seq_cst fence with this clock.
  void add_for_fence(Before& into, const VectorClock& clock) const;
  /// A seq_cst store that goes right after this one.
  void add_for_store(Before& into, const Store& older) const;

  void join(Before& into, const Before& from) const {
    clocks_.join(into.events, from.events);
    clocks_.join(into.fences, from.fences);
  }
  /// The latest event in that slot which the clock knows; null if there is none.
  [[nodiscard]] Event* latest_known(int slot, const VectorClock& clock) const {
    return latest_with(&Event::time, slot, clock);
  }
  [[nodiscard]] const Trail& trail_of(int thread) const { return trails_[thread]; }
  /// Those that have had an event on this schedule.
  [[nodiscard]] ThreadSet slots() const { return used_.slots; }
  [[nodiscard]] bool has_a_fence() const { return used_.has_a_fence; }

private:
  struct alignas(word_size) Used {
    std::uint32_t events = 0;
    ThreadSet slots;
    bool has_a_fence = false;
  };

  /// `time` must rise along a thread's events.
  [[nodiscard]] Event* latest_with(Time Event::* time, int slot, const VectorClock& clock) const {
    const auto is_too_late = [&](const Event* event) {
      return event != nullptr && event->*time > clock[slot];
    };
    Event* event = trails_[slot].last;
    while (is_too_late(event))
      event = is_too_late(event->shortcut) ? event->shortcut : event->previous;
    return event;
  }
  Event& add_event(int thread, Time time, Address atomic, const Before& before);
  void add_latest(Before& into, const VectorClock& times) const;
  void hear(int thread, Time time, Address atomic);
  template <class Binds> void put_before(const Before& source, const Store& store, Binds binds);

  VectorClocks& clocks_;
  Histories& histories_;
  UndoLog& undo_;
  Used used_;
  std::array<Trail, max_threads> trails_{};
};

} // namespace ctlpool::engine::cached
