#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <new>
#include <thread>
#include <utility>

#include "ctlpool/native/process.hpp"

namespace ctlpool::native {

/// Who is inside a call of one pool. A task can run, and its pool be destroyed, before the
/// execute() that queued it has returned, so the destructor waits for such calls.
///
/// Each thread has a flag of its own, which costs it two plain stores a call. They need no fence:
/// whoever knows that the call has taken effect has synchronised with it, and so sees the first.
template <class Thread> class Callers {
  struct alignas(64) Caller {
    std::thread::id id = std::this_thread::get_id();
    Caller* next = nullptr;
    std::atomic<bool> is_inside{false};
    int depth = 0;              // only its thread touches it
    bool outlives_pool = false; // only its thread touches it
  };

public:
  class Call {
  public:
    /// Hidden, so that `this_object` is the caller's.
    [[gnu::visibility("hidden")]] explicit Call(Callers& callers) : callers_(callers) {
      if (callers.maker_ != &this_object && !is_kept_loaded.load(std::memory_order_relaxed))
        keep_guest_loaded();
      caller_ = callers.current();
      if (caller_ == nullptr) ++callers.unlisted_;
      else if (caller_->depth++ == 0) caller_->is_inside.store(true, std::memory_order_relaxed);
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      if (caller_ == nullptr) --callers_.unlisted_;
      else if (--caller_->depth > 0) return;
      else if (caller_->outlives_pool) delete caller_;
      else caller_->is_inside.store(false, std::memory_order_release);
    }

  private:
    Callers& callers_;
    Caller* caller_ = nullptr;
  };

  Callers() = default;
  Callers(const Callers&) = delete;
  Callers& operator=(const Callers&) = delete;
  ~Callers() {
    while (newest_ != nullptr) delete std::exchange(newest_, newest_->next);
  }

  /// Waits until no other thread is inside a call.
  void await_return() {
    constexpr std::chrono::microseconds nap(50);
    for (const Caller* caller = release_own(); caller != nullptr; caller = caller->next) {
      while (caller->is_inside.load(std::memory_order_acquire)) std::this_thread::sleep_for(nap);
    }
    while (unlisted_ > 0) std::this_thread::sleep_for(nap);
  }

private:
  struct Remembered {
    std::uint64_t pool;
    Caller* caller;
  };

  /// A shared object that uses another's pool leaves its code there: in tasks, in futures and on
  /// the workers that it starts. No call tells it when a worker has returned from that code.
  [[gnu::visibility("hidden"), gnu::noinline]] static void keep_guest_loaded() {
    keep_loaded(object_holding(&this_object));
    // The first look may need the loader's lock. A worker could not get that if our caller is a
    // constructor that dlopen runs.
    Thread::current();
    is_kept_loaded.store(true, std::memory_order_relaxed);
  }

  /// Null without memory for it.
  Caller* current() {
    Remembered& entry = remembered[number_ % remembered.size()];
    if (entry.pool == number_) return entry.caller;
    Caller* const caller = find_or_add();
    if (caller != nullptr) entry = {number_, caller};
    return caller;
  }

  /// The link to this thread's entry, or the null one at the end. A thread that gets the id of one
  /// that has ended gets its entry too, so the list is as long as the most callers at one time.
  Caller** own_link() {
    Caller** link = &newest_;
    while (*link != nullptr && (*link)->id != std::this_thread::get_id()) link = &(*link)->next;
    return link;
  }

  [[gnu::noinline]] Caller* find_or_add() {
    const std::lock_guard lock(mutex_);
    if (Caller* const known = *own_link()) return known;
    auto* const added = new (std::nothrow) Caller;
    if (added != nullptr) added->next = std::exchange(newest_, added);
    return added;
  }

  /// A task that a call runs on its own thread may destroy the pool, as by exit(). That call then
  /// frees its entry. Returns the list of the others.
  const Caller* release_own() {
    const std::lock_guard lock(mutex_);
    Caller*& link = *own_link();
    if (link != nullptr && link->depth > 0) std::exchange(link, link->next)->outlives_pool = true;
    return newest_;
  }

  [[gnu::visibility("hidden")]] static inline std::atomic<bool> is_kept_loaded{false};
  static inline thread_local constinit std::array<Remembered, 8> remembered{};

  const std::uint64_t number_ = ++Process::get().pools_made;
  const void* const maker_ = &this_object;
  std::mutex mutex_;
  Caller* newest_ = nullptr;     // under mutex_
  std::atomic<int> unlisted_{0}; // the calls of threads that had no memory for an entry
};

} // namespace ctlpool::native
