#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <thread>
#include <utility>

#include "ctlpool/errors.hpp"
#include "ctlpool/native/parker.hpp"
#include "ctlpool/native/system.hpp"
#include "ctlpool/task.hpp"

namespace ctlpool::native {

/// Shows the name in debuggers and in `top`, where <thread> declares Linux's call for that. The
/// empty pack puts off the look-up of both functions, so elsewhere this compiles to nothing.
template <class... None> void show_thread_name(const std::string& name, None... none) {
  if constexpr (requires { pthread_setname_np(pthread_self(none...), name.c_str()); }) {
    std::array<char, 16> shown{};
    constexpr std::size_t head = 8;
    constexpr std::size_t tail = 6; // tells one pool's threads apart
    if (name.copy(shown.data(), shown.size() - 1) < name.size()) {
      shown[head] = '~';
      name.copy(&shown[head + 1], tail, name.size() - tail);
    }
    pthread_setname_np(pthread_self(none...), shown.data());
  }
}

/// What no two pools of a process may have in common.
struct Numbers {
  std::atomic<std::uint64_t> id_blocks_drawn{0};
  std::atomic<std::uint64_t> thread_groups_made{0};
};
template <class Any> Numbers& numbers() { return System<Any>::template one_per_process<Numbers>(); }

template <class Primitives> class ThreadGroup;

/// One shared object knows each thread's Thread, and the others ask it.
template <class Thread> struct Directory {
  Thread& (*look_up)(Thread* started) = Thread::look_up_here;
};

/// A thread with a name and an interrupt flag. A ThreadGroup starts it.
template <class Primitives> class Thread {
public:
  explicit Thread(Task body, std::string name = {})
      : body_(std::move(body)), name_(std::move(name)) {}

  static Thread& current() { return calling != nullptr ? *calling : identify(nullptr); }
  static bool interrupted() { return current().parker_.clear_interrupt(); }

  void interrupt() { parker_.interrupt(); }
  [[nodiscard]] bool is_interrupted() const { return parker_.is_interrupted(); }

  /// Empty for a thread that no pool started.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_in_a_group() const { return group_ != nullptr; }

private:
  friend Primitives;
  friend Directory<Thread>;
  friend ThreadGroup<Primitives>;

  /// `started` is the calling thread's if a group has just started it, and otherwise null.
  [[gnu::noinline]] static Thread& identify(Thread* started) {
    calling = &System<Primitives>::template one_per_process<Directory<Thread>>().look_up(started);
    return *calling;
  }

  /// Another's thread gets an object that owns no memory and is never destroyed, since the
  /// destructor of a global pool needs it after those of the thread-local variables have run.
  static Thread& look_up_here(Thread* started) {
    alignas(Thread) thread_local std::array<std::byte, sizeof(Thread)> storage;
    if (calling == nullptr)
      calling = started != nullptr ? started : new (storage.data()) Thread(Task());
    return *calling;
  }

  void run() {
    identify(this);
    parker_.semaphore().expect_destructor();
    show_thread_name(name_);
    try {
      std::exchange(body_, {})();
    } catch (...) {
      [[maybe_unused]] const typename System<Primitives>::NoCancellation to_the_end;
      print_uncaught(caught_exception());
    }
  }

  static inline thread_local Thread* calling = nullptr;

  Task body_;
  std::string name_;
  Parker<Primitives> parker_;
  const ThreadGroup<Primitives>* group_ = nullptr;
  std::thread handle_; // under the group's mutex_ until the thread has ended
  std::unique_ptr<Thread> ended_before_;
};

/// Each thread that ends joins those that ended before it, so only the last few wait to be
/// reclaimed.
template <class Primitives> class ThreadGroup {
  using Member = Thread<Primitives>;

public:
  /// The first look may need the loader's lock. A new thread could not get that if our caller is a
  /// constructor that dlopen runs.
  ThreadGroup() { Member::current(); }
  ThreadGroup(const ThreadGroup&) = delete;
  ThreadGroup& operator=(const ThreadGroup&) = delete;
  ~ThreadGroup() { join_all(); }

  bool start(std::unique_ptr<Member>& thread) noexcept {
    const std::lock_guard lock(mutex_);
    try {
      if (thread->name_.empty()) thread->name_ = next_name();
      thread->group_ = this;
      thread->handle_ = std::thread([this, member = thread.get()] {
        // It also retires if pthread_exit or pthread_cancel unwinds it.
        const auto on_exit = [this](Member* ended) { retire(std::unique_ptr<Member>(ended)); };
        std::unique_ptr<Member, decltype(on_exit)>(member, on_exit)->run();
      });
    } catch (...) { // out of threads or out of memory
      return false;
    }
    static_cast<void>(thread.release()); // it owns itself until it retires
    ++running_;
    return true;
  }

  [[nodiscard]] bool contains_current() const { return Member::current().group_ == this; }

  void join_all() {
    [[maybe_unused]] const typename System<Primitives>::NoCancellation to_the_end;
    const std::lock_guard one_at_a_time(joining_);
    while (std::unique_ptr<Member> ended = await_ended()) join_each(std::move(ended));
  }

private:
  std::string next_name() {
    return "pool-" + std::to_string(number_) + "-thread-" + std::to_string(++named_);
  }

  static void join_each(std::unique_ptr<Member> ended) {
    for (; ended; ended = std::move(ended->ended_before_)) ended->handle_.join();
  }

  /// Joins first and is listed after, so that no thread waits for one that itself waits.
  void retire(std::unique_ptr<Member> member) {
    [[maybe_unused]] const typename System<Primitives>::NoCancellation to_the_end;
    std::unique_lock lock(mutex_);
    std::unique_ptr<Member> ended = std::move(ended_);
    lock.unlock();
    join_each(std::move(ended));
    lock.lock();
    member->ended_before_ = std::move(ended_);
    ended_ = std::move(member);
    if (--running_ == 0) all_ended_.notify_one();
  }

  std::unique_ptr<Member> await_ended() {
    std::unique_lock lock(mutex_);
    all_ended_.wait(lock, [this] { return running_ == 0; });
    return std::move(ended_);
  }

  const std::uint64_t number_ = ++numbers<Primitives>().thread_groups_made;
  std::mutex joining_;
  std::mutex mutex_;
  std::condition_variable all_ended_;
  std::size_t running_ = 0;       // under mutex_
  std::uint64_t named_ = 0;       // under mutex_
  std::unique_ptr<Member> ended_; // under mutex_; the head of a list
};

} // namespace ctlpool::native
