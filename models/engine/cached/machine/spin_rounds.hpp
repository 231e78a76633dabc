#pragma once

#include <array>

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// For a loop that polls a fixed number of times, and does nothing else. If a round could be run
/// again at once with the same results, so could all the rest, and the loop may as well give up.
/// An execution in which a later round succeeds is like one that drops the rounds before it.
class SpinRounds : Part {
public:
  /// What an atomic operation has done, for the round that it is in and for those of others.
  struct Poll {
    bool changes;   // the value
    bool is_shared; // with other threads
    bool is_stale;
    bool is_news; // the thread sees a store, or acquires a past, that it did not know
  };

  using Part::Part;

  void begin_round() {
    const unsigned last = rounds_.events[threads_.current()];
    const bool was_quiet = (last & (has_polled | had_news)) == has_polled;
    set(threads_.current(), was_quiet ? under_way : under_way | may_be_bound_further);
  }
  void end_rounds() { set(threads_.current(), 0); }
  /// The running thread's round had something that cannot be repeated.
  void disturb() { add(threads_.current(), cannot_repeat); }

  [[nodiscard]] bool any_under_way() const { return !rounds_.threads.empty(); }
  void note(Poll poll) {
    const int thread = threads_.current();
    const unsigned before = rounds_.events[thread];
    // A store that is yet to come may get before this read in the order of seq_cst events.
    const bool may_lag = poll.is_stale || !assumptions_.holds(Assumption::sc_order_is_the_schedule);
    // News matters only beside a stale read. Until there can be one, states do not hold the clocks
    // that tell it.
    const bool is_news =
        poll.is_news && (may_lag || !assumptions_.holds(Assumption::loads_see_the_newest));
    const unsigned after =
        before | has_polled | (may_lag ? was_stale : 0) | (is_news ? had_news : 0);
    // Two reads give what they gave if they could have been made at one moment, or were old news.
    const bool may_differ =
        (before & has_polled) != 0 &&
        ((before & was_overtaken) != 0 ||
         ((after & was_stale) != 0 && (after & (had_news | may_be_bound_further)) != 0));
    add(thread, after | (poll.changes || may_differ ? cannot_repeat : 0));
    if (!poll.changes || !poll.is_shared) return;
    for (const int other : rounds_.threads.without(thread)) {
      if ((rounds_.events[other] & has_polled) != 0) add(other, was_overtaken);
    }
  }

  /// Ends a round. The answer is in a schedule, since an unreduced run would judge otherwise.
  bool repeats() {
    execution_.begin(execution_.mover_for_a_choice(), Operation::yield);
    const unsigned events = rounds_.events[threads_.current()];
    const bool can_repeat = events != 0 && (events & cannot_repeat) == 0;
    const bool gives_up = execution_.dictate(can_repeat);
    execution_.finish(Operation::yield, 0, 0, gives_up ? Event::gives_up_a_spin : 0);
    return gives_up;
  }

  [[nodiscard]] Word share_of_state(int slot) const { return rounds_.events[slot]; }

private:
  enum Events : std::uint8_t {
    under_way = 1,
    has_polled = 2,
    was_stale = 4,
    had_news = 8,
    was_overtaken = 16, // by another thread's store
    cannot_repeat = 32,
    may_be_bound_further = 64, // by what came before the round, which takes a round to settle
  };

  void add(int slot, unsigned events) {
    if (rounds_.threads.has(slot)) set(slot, rounds_.events[slot] | events);
  }

  void set(int slot, unsigned events) {
    if (rounds_.events[slot] == events) return;
    undo_.save(rounds_);
    rounds_.events[slot] = static_cast<std::uint8_t>(events);
    if (events != 0) rounds_.threads.add(slot);
    else rounds_.threads.remove(slot);
  }

  struct alignas(word_size) Rounds {
    ThreadSet threads; // that are in one
    std::array<std::uint8_t, max_threads> events{};
  } rounds_;
};

} // namespace ctlpool::engine::cached
