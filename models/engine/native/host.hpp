#pragma once

#include <atomic>

#include "ctlpool/native_shim.hpp"
#include "engine/engine.hpp"
#include "engine/hosted_thread.hpp"

// What a model calls in the program that loaded it. Every wait goes through block(), so the engine
// always knows whether any thread can still move.
namespace ctlpool::engine::native::host {

using ctlpool::native::Deadline;

struct Wait {
  Operation operation{};
  bool (*is_over)(const void*) = nullptr; // any thread may call it; it only reads atomics
  const void* argument = nullptr;
  Deadline deadline = ctlpool::native::never;
  const std::atomic<int>* holder = nullptr; // of a lock
};

/// Comes before each operation. It may delay the thread, or hold it while the observer looks.
void disturb();
/// Returns after `is_over` has held or the deadline has passed.
void block(const Wait& wait);
/// Must follow every change that can end a wait in that operation.
void changed(Operation operation);

template <class Predicate> void block_until(const Predicate& is_over, Wait wait) {
  wait.is_over = [](const void* self) { return (*static_cast<const Predicate*>(self))(); };
  wait.argument = &is_over;
  block(wait);
}

class Mutex {
public:
  explicit Mutex(bool recursive = false) : recursive_(recursive) {}
  void lock();
  void lock_undisturbed();
  void unlock();

private:
  static constexpr int nobody = -1;
  std::atomic<int> holder_{nobody};
  int depth_ = 0;
  bool recursive_;
};

class Group {
public:
  Group() = default;
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group() { join_all(); }

  void start(ThreadBody body);
  void join_all();
  [[nodiscard]] bool contains_current() const;

private:
  std::atomic<int> members_{0};
};

class Section {
public:
  Section();
  Section(const Section&) = delete;
  Section& operator=(const Section&) = delete;
  ~Section();
};

ThreadBody& self();
bool wakes_spuriously();
void await_rest();

/// While one exists, the calling thread's operations are not disturbed.
class Undisturbed {
public:
  Undisturbed();
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed();
};

} // namespace ctlpool::engine::native::host
