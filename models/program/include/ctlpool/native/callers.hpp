// One count of the calls under way, in place of a list with a flag for each thread. The list only
// saves real threads a locked instruction, and would multiply the states by up to four.
// test/programs/native_executor.cpp checks both.
#pragma once
#pragma GCC system_header

#define Callers CallersOnRealThreads
#include_next <ctlpool/native/callers.hpp>
#undef Callers

namespace ctlpool::native {

template <class Thread> class Callers {
public:
  class Call {
  public:
    explicit Call(Callers& callers) : callers_(&callers), outer_(std::exchange(innermost, this)) {
      callers.under_way_.fetch_add(1, std::memory_order_relaxed);
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      innermost = outer_;
      leave();
    }

  private:
    friend Callers;

    void leave() {
      if (Callers* const callers = std::exchange(callers_, nullptr))
        callers->under_way_.fetch_sub(1, std::memory_order_release);
    }

    Callers* callers_;
    Call* const outer_;
  };

  void await_return() {
    for (Call* own = innermost; own != nullptr; own = own->outer_) {
      if (own->callers_ == this) own->leave();
    }
    while (under_way_.load(std::memory_order_acquire) != 0) std::this_thread::yield();
  }

private:
  static inline thread_local Call* innermost = nullptr;
  std::atomic<int> under_way_{0};
};

} // namespace ctlpool::native
