// Small programs for the tests of the cached engine. This file is compiled with the pass.

#include <array>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "engine/cached/abi/shim.hpp"
#include "executor/test/shim_contract.hpp"
#include "test/cached/cases.hpp"
#include "test/shim_runs.hpp"

namespace ctlpool::test {
namespace {

using Shim = engine::cached::CachedShim;
using Counter = Shim::Atomic<int>;

struct Shared {
  Counter flag{0};
  Counter other{0};
  Shim::Mutex first_lock;
  Shim::Mutex second_lock;
  Shim::Condition changed;
  long plain = 0;
  char left = 0;
  char right = 0;
};

void lost_update(Shared& shared) {
  const auto increment = [&] { shared.flag.store(shared.flag.load() + 1); };
  together<Shim>(increment, increment, increment);
  record(0, shared.flag.load());
}

/// The write changes nothing, so the state after it is the same on both of the writer's branches.
/// The search gets there first by the branch without the write, and finishes that state.
void race_behind_a_known_state(Shared& shared) {
  together<Shim>(
      [&] {
        const bool is_late = shared.flag.load() == 1;
        shared.other.store(1);
        if (is_late) *static_cast<volatile long*>(&shared.plain) = 0;
      },
      [&] {
        shared.flag.store(1);
        shared.other.await(1);
        record(0, static_cast<int>(1 + shared.plain));
      });
}

/// The first thread takes its last step when it is alone, and also, from the same shared memory,
/// when the writer is about to lock. Only then does its read count against the lockset.
void race_in_a_step_first_taken_alone(Shared& shared) {
  const auto writer = [](void* argument) {
    auto& shared = *static_cast<Shared*>(argument);
    const bool is_early = shared.flag.load() == 0;
    shared.other.store(1);
    if (!is_early) return;
    const std::lock_guard lock(shared.first_lock);
    *static_cast<volatile long*>(&shared.plain) = 0;
  };
  char* const group = &shared.left; // a Shim::Thread would show in shared memory that it has ended
  ctlpool_sched_spawn(writer, &shared, group);
  shared.flag.store(1);
  if (shared.other.load() == 1) record(0, static_cast<int>(1 + shared.plain));
  shared.right = 1; // so the search does not try the load early, which would make that read
  ctlpool_sched_join(group);
}

void neighbours_under_different_locks(Shared& shared) {
  const auto write = [](Shim::Mutex& mutex, char& byte) {
    const std::lock_guard lock(mutex);
    byte = 1;
  };
  together<Shim>([&] { write(shared.first_lock, shared.left); },
                 [&] { write(shared.second_lock, shared.right); });
}

void one_byte_under_different_locks(Shared& shared) {
  const auto write = [&](Shim::Mutex& mutex) {
    const std::lock_guard lock(mutex);
    shared.left = 1;
  };
  together<Shim>([&] { write(shared.first_lock); }, [&] { write(shared.second_lock); });
}

void use_after_unlock(Shared& shared) {
  auto* const value = new long(1);
  together<Shim>(
      [&shared, value] {
        {
          const std::lock_guard lock(shared.first_lock);
          shared.plain = 1;
          shared.changed.notify_all();
        }
        record(0, static_cast<int>(*value));
      },
      [&shared, value] {
        std::unique_lock lock(shared.first_lock);
        while (shared.plain == 0) shared.changed.wait(lock, Shim::Deadline::never);
        delete value;
      });
}

void unlock_after_a_free(Shared& shared) {
  auto* const mutex = new Shim::Mutex;
  together<Shim>(
      [&shared, mutex] {
        const std::lock_guard lock(*mutex);
        shared.flag.store(1);
      },
      [&shared, mutex] {
        shared.flag.await(1);
        delete mutex;
      });
}

void opposite_lock_orders(Shared& shared) {
  const auto nest = [](Shim::Mutex& outer, Shim::Mutex& inner) {
    const std::lock_guard first(outer);
    const std::lock_guard second(inner);
  };
  together<Shim>([&] { nest(shared.first_lock, shared.second_lock); },
                 [&] { nest(shared.second_lock, shared.first_lock); });
}

void notify_without_the_lock(Shared& shared) {
  together<Shim>(
      [&] {
        std::unique_lock lock(shared.first_lock);
        while (shared.flag.load() == 0) shared.changed.wait(lock, Shim::Deadline::never);
      },
      [&] {
        shared.flag.store(1);
        shared.changed.notify_all();
      });
}

void spin_until_released(Shared& shared) {
  together<Shim>(
      [&] {
        while (shared.flag.load() == 0) {
        }
      },
      [&] { shared.flag.store(1); });
}

void spin_on_a_missed_pulse(Shared& shared) {
  together<Shim>(
      [&] {
        while (shared.flag.load() == 0) {
        }
      },
      [&] {
        shared.flag.store(1);
        shared.flag.store(0);
      });
}

/// Two like subjects swap places in a cycle, and whichever is in front when it stops wins.
void like_subjects_take_turns(Shared& shared) {
  auto* front = new long(0);
  auto* back = new long(0);
  name_subject(0, front);
  name_subject(1, back);
  together<Shim>(
      [&shared, front, back]() mutable {
        while (shared.flag.load() == 0) std::swap(front, back);
        record_for(front, 1);
        delete front;
        delete back;
      },
      [&] { shared.flag.store(1); });
}

/// Coming in and going out change nothing in memory, so only the observer's notes tell.
void count_those_inside(Shared& shared) {
  const auto visit = [&] {
    shared.flag.store(0);
    set_inside(true);
    shared.flag.store(0);
    set_inside(false);
  };
  together<Shim>(visit, visit, [&] {
    shared.flag.store(0);
    record(0, 1 + count_inside());
  });
}

/// Each block is taken from a root by one thread and handed to another, so that no root leads to
/// it.
void like_blocks_held_in_pairs(Shared& shared) {
  std::array<Counter*, 2> blocks{};
  const auto use = [&](int subject) {
    Counter* const block = std::exchange(blocks.at(subject), nullptr);
    Shim::ThreadGroup helpers;
    auto helper = std::make_unique<Shim::Thread>(Task([block] { block->store(1); }));
    helpers.start(helper);
    record_for(block, 1 + block->load());
    helpers.join_all();
    delete block;
  };
  together<Shim>([&] { shared.flag.store(0); }); // blocks from now on are not fixed
  for (int subject = 0; subject < 2; ++subject) {
    blocks.at(subject) = new Counter(0);
    name_subject(subject, blocks.at(subject));
  }
  together<Shim>([&] { use(0); }, [&] { use(1); });
}

/// Nothing else reads the sum, but one thread holds the old value while the other can move.
void sum_that_is_held_across_a_step(Shared& shared) {
  together<Shim>(
      [&] {
        const bool is_late = shared.flag.load() == 1;
        if (is_late) shared.plain += 1;
        shared.other.store(1);
        shared.flag.await(2);
        record(0, is_late ? 2 : 1);
      },
      [&] {
        shared.flag.store(1);
        shared.other.await(1);
        long* const sum = &shared.plain;
        const long old = *sum;
        shared.flag.store(2);
        *sum = old + 2;
      });
}

/// Only the last thread to finish looks at the counter, long after the search has left it out.
void counter_that_is_read_at_last(Shared& shared) {
  const auto count_if_first = [&] {
    if (shared.flag.load() == 0) shared.other.add(1);
    shared.flag.store(1);
  };
  together<Shim>(count_if_first, count_if_first, count_if_first);
  record(0, shared.other.load());
}

/// The reader's test looks settled until the search comes to the one schedule that resets the flag.
void value_that_comes_late(Shared& shared) {
  shared.flag.store(1);
  together<Shim>(
      [&] {
        if (shared.other.load() == 2) shared.flag.store(-1);
      },
      [&] {
        const bool is_positive = shared.flag.load() > 0;
        shared.first_lock.lock();
        shared.first_lock.unlock();
        record(0, is_positive ? 1 : 2);
      },
      [&] {
        shared.flag.store(2);
        shared.other.store(2);
      });
}

/// A load that can give only one result is taken early, but its memory must outlive it all the
/// same.
void settled_load_after_a_free(Shared& shared) {
  auto* const counter = new Counter(1);
  together<Shim>(
      [&shared, counter] {
        counter->store(2);
        shared.flag.store(1);
        if (counter->load() > 0) shared.other.store(1);
      },
      [&shared, counter] {
        shared.flag.await(1);
        delete counter;
      });
}

void exceptions(Shared& shared) {
  struct Base {
    int value = 1;
  };
  struct Derived : std::runtime_error, Base {
    Derived() : std::runtime_error("derived") { value = 2; }
  };
  const auto throw_and_catch = [&](int subject) {
    try {
      try {
        const std::lock_guard lock(shared.first_lock);
        if (shared.flag.add(1) == 0) throw Derived();
        throw 3; // NOLINT(misc-throw-by-value-catch-by-reference)
      } catch (const std::logic_error&) {
        record(subject, 9);
      } catch (...) {
        shared.other.store(1); // the other thread may throw and catch in here
        throw;
      }
    } catch (const Base& base) {
      record(subject, base.value);
    } catch (int number) {
      record(subject, number);
    }
  };
  together<Shim>([&] { throw_and_catch(0); }, [&] { throw_and_catch(1); });
}

void leak_on_one_schedule(Shared& shared) {
  together<Shim>(
      [&] {
        auto* const volatile block = new long(0);
        if (shared.flag.load() == 0) delete block;
      },
      [&] { shared.flag.store(1); });
}

template <int Count> void many_threads(Shared& shared) {
  Threads<Shim> threads;
  for (int index = 0; index < Count; ++index) threads.start([&] { shared.flag.await(1); });
  shared.flag.store(1);
  threads.join();
}

void run(std::string_view name) {
  for (const Clause& clause : ShimContract<Shim>::clauses) {
    if (clause.name == name)
      return clause.body({.expect = expect, .short_time = Shim::short_time()});
  }
  const auto shared = std::make_unique<Shared>();
  if (name == "lost_update") lost_update(*shared);
  else if (name == "race_behind_a_known_state") race_behind_a_known_state(*shared);
  else if (name == "race_in_a_step_first_taken_alone") race_in_a_step_first_taken_alone(*shared);
  else if (name == "neighbours_under_different_locks") neighbours_under_different_locks(*shared);
  else if (name == "one_byte_under_different_locks") one_byte_under_different_locks(*shared);
  else if (name == "use_after_unlock") use_after_unlock(*shared);
  else if (name == "unlock_after_a_free") unlock_after_a_free(*shared);
  else if (name == "opposite_lock_orders") opposite_lock_orders(*shared);
  else if (name == "notify_without_the_lock") notify_without_the_lock(*shared);
  else if (name == "spin_until_released") spin_until_released(*shared);
  else if (name == "spin_on_a_missed_pulse") spin_on_a_missed_pulse(*shared);
  else if (name == "like_subjects_take_turns") like_subjects_take_turns(*shared);
  else if (name == "count_those_inside") count_those_inside(*shared);
  else if (name == "like_blocks_held_in_pairs") like_blocks_held_in_pairs(*shared);
  else if (name == "counter_that_is_read_at_last") counter_that_is_read_at_last(*shared);
  else if (name == "sum_that_is_held_across_a_step") sum_that_is_held_across_a_step(*shared);
  else if (name == "value_that_comes_late") value_that_comes_late(*shared);
  else if (name == "settled_load_after_a_free") settled_load_after_a_free(*shared);
  else if (name == "exceptions") exceptions(*shared);
  else if (name == "leak_on_one_schedule") leak_on_one_schedule(*shared);
  else if (name == "ten_threads") many_threads<10>(*shared);
  else if (name == "forty_threads") many_threads<40>(*shared);
  else expect(false);
}

} // namespace
} // namespace ctlpool::test

extern "C" void ctlpool_model_main(void* name) {
  ctlpool::test::Shim::run_first_thread(
      [name] { ctlpool::test::run(static_cast<const char*>(name)); });
}
