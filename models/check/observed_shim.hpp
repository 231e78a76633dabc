#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include "check/monitor.hpp"
#include "check/pool/monitored_shim.hpp"
#include "engine/model_shim.hpp"
#include "scenario/open_client.hpp"

namespace ctlpool::check {

/// `Witness<Shim>()->event()` tells the monitor, with no other thread in between.
template <class Shim> struct Witness {
  Monitor* operator->() const { return &Monitor::active(); }
  [[no_unique_address]] typename Shim::Section section{};
};

/// The monitored shim, with the scenario's monitor listening in too. A future's state has a type of
/// its own, which is how the shim knows it without a hook in the executor.
template <engine::ModelShim Base> struct Observed : Monitored<Base> {
  class FutureAtomic {
  public:
    explicit FutureAtomic(FutureState value)
        : value_(value), task_(Witness<Base>()->future_created()) {}
    FutureAtomic(const FutureAtomic&) = delete;
    FutureAtomic& operator=(const FutureAtomic&) = delete;
    ~FutureAtomic() {
      if constexpr (scenario::CanPause<Base>) Witness<Base>()->let_go(task_);
    }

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
  using Atomic = std::conditional_t<std::is_same_v<T, FutureState>, FutureAtomic,
                                    typename Monitored<Base>::template Atomic<T>>;

  /// A worker's count of its tasks.
  class Counter {
  public:
    explicit Counter(std::uint64_t value) : value_(value) {}
    Counter(const Counter&) = delete;
    Counter& operator=(const Counter&) = delete;
    ~Counter() { Witness<Base>()->counter_goes(); }

    [[nodiscard]] std::uint64_t load() const { return value_.load(); }
    void add(int change) {
      value_.add(change);
      Witness<Base>()->counter_rises(change);
    }

  private:
    typename Base::Counter value_;
  };

  struct ThreadGroup : Monitored<Base>::ThreadGroup {
    ~ThreadGroup() { Witness<Base>()->thread_group_goes(this); }

    bool start(std::unique_ptr<typename Base::Thread>& thread) {
      // Others may act on what this step has done so far, and a worker may end and so make room.
      if constexpr (scenario::CanPause<Base>) {
        if (Witness<Base>()->is_at_thread_bound()) Base::pause();
      }
      return Monitored<Base>::ThreadGroup::start(thread);
    }
  };

  static TaskId unique_id() {
    const TaskId id = Base::unique_id();
    Witness<Base>()->task_identified(id);
    return id;
  }
};

} // namespace ctlpool::check
