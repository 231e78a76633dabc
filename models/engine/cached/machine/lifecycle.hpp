#pragma once

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// The starts and ends of threads, and the end of the run.
class Lifecycle : Part {
public:
  /// `entry` is what every thread runs first. It must call run_thread().
  Lifecycle(const Surroundings& around, void (*entry)()) : Part(around), entry_(entry) {}

  void start_first_thread();
  [[noreturn]] void run_thread();

  void begin_step() { unstarted_ = {}; }
  /// Those that this step has spawned, and that have yet to run up to their first operation.
  ThreadSet& unstarted() { return unstarted_; }

  void spawn(const NewThread& start);
  /// Blocks until every thread of the group has ended.
  void join(Address group);
  void join_all();
  /// Blocks until no other thread can go on.
  void rest();
  /// Lets other threads run.
  void yield();
  /// Ends the step, as a lock that is always free would.
  void pause();
  /// Fails the run if a thread of the group is still alive.
  void retire_group(Address group);
  [[noreturn]] void end_process(bool looks_for_leaks);

private:
  /// max_threads if there is none.
  [[nodiscard]] int free_slot() const;
  void look_for_leaks();

  void (*entry_)();
  ThreadSet unstarted_;
};

} // namespace ctlpool::engine::cached
