#pragma once

#include <memory>
#include <type_traits>

#include "check/monitor.hpp"
#include "engine/model_shim.hpp"

namespace ctlpool::check {

/// `Witness<Shim>()->event()` tells the monitor, with no other thread in between.
template <class Shim> struct Witness {
  Monitor* operator->() const { return &Monitor::active(); }
  [[no_unique_address]] typename Shim::Section section{};
};

/// Any model shim, with the monitor listening in. The executor's ctl and a future's state have
/// types of their own, which is how the shim knows them without a hook in the executor.
template <engine::ModelShim Base> struct Observed : Base {
  class CtlAtomic {
  public:
    explicit CtlAtomic(Ctl value) : value_(value) { Witness<Base>()->name_ctl(&value_); }

    [[nodiscard]] Ctl load() const {
      const Witness<Base> witness;
      const Ctl value = value_.load();
      witness->ctl_read(value);
      return value;
    }
    void store(Ctl value) {
      const Witness<Base> witness;
      value_.store(value);
      witness->ctl_changed(value);
    }
    bool compare_and_set(Ctl expected, Ctl desired) {
      const Witness<Base> witness;
      if (!value_.compare_and_set(expected, desired)) return false;
      witness->ctl_changed(desired);
      return true;
    }
    Ctl add(int change) {
      const Witness<Base> witness;
      const Ctl old = value_.add(change);
      witness->ctl_changed(plus_workers(old, change));
      return old;
    }

  private:
    typename Base::template Atomic<Ctl> value_;
  };

  class FutureAtomic {
  public:
    explicit FutureAtomic(FutureState value)
        : value_(value), task_(Witness<Base>()->future_created()) {}

    [[nodiscard]] FutureState load() const { return value_.load(); }
    void await(FutureState value) const { value_.await(value); }
    void store(FutureState value) {
      const Witness<Base> witness;
      value_.store(value);
      witness->future_changed(task_, value);
    }
    bool compare_and_set(FutureState expected, FutureState desired) {
      const Witness<Base> witness;
      if (!value_.compare_and_set(expected, desired)) return false;
      witness->future_changed(task_, desired);
      return true;
    }

  private:
    typename Base::template Atomic<FutureState> value_;
    const void* task_;
  };

  template <class T>
  using Atomic = std::conditional_t<std::is_same_v<T, Ctl>, CtlAtomic,
                                    std::conditional_t<std::is_same_v<T, FutureState>, FutureAtomic,
                                                       typename Base::template Atomic<T>>>;

  class ThreadGroup : public Base::ThreadGroup {
  public:
    bool start(std::unique_ptr<typename Base::Thread>& thread) {
      const bool may_start = Witness<Base>()->thread_starts();
      if (may_start && Base::ThreadGroup::start(thread)) return true;
      Witness<Base>()->thread_start_failed();
      return false;
    }
  };

  static TaskId unique_id() {
    const TaskId id = Base::unique_id();
    Witness<Base>()->task_identified(id);
    return id;
  }
};

} // namespace ctlpool::check
