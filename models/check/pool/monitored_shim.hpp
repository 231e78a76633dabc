#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>

#include "check/pool/monitored_queues.hpp"
#include "check/pool/pool_monitor.hpp"

namespace ctlpool::check {

/// Any model shim, with the pools' monitors listening in. ctl has a type of its own, and the rest
/// of a pool is known by its address, so the executor needs no hook. A Section keeps other threads
/// from coming between an operation and its report.
template <class Base> struct Monitored : Base {
  using Section = typename Base::Section;
  static constexpr bool monitors_queues = true;

  class CtlAtomic {
  public:
    explicit CtlAtomic(Ctl value) : value_(value) {
      [[maybe_unused]] const Section section;
      PoolMonitor::ctl_made(&value_);
    }

    [[nodiscard]] Ctl load() const {
      [[maybe_unused]] const Section section;
      const Ctl value = value_.load();
      if (PoolMonitor* const pool = PoolMonitor::at(this)) pool->ctl_read(value);
      return value;
    }
    void store(Ctl value) {
      [[maybe_unused]] const Section section;
      value_.store(value);
      changed(value);
    }
    bool compare_and_set(Ctl expected, Ctl desired) {
      [[maybe_unused]] const Section section;
      if (!value_.compare_and_set(expected, desired)) return false;
      changed(desired);
      return true;
    }
    Ctl add(int change) {
      [[maybe_unused]] const Section section;
      const Ctl old = value_.add(change);
      changed(plus_workers(old, change));
      return old;
    }

  private:
    void changed(Ctl to) const {
      if (PoolMonitor* const pool = PoolMonitor::at(this)) pool->ctl_changed(to);
    }

    typename Base::template Atomic<Ctl> value_;
  };

  /// An atomic of a type that a Setting has. The monitor is not given the values of other atomics,
  /// since a timer's comes from the clock, and so is no number in a program.
  template <class T> class SettingAtomic : public Base::template Atomic<T> {
    using Plain = typename Base::template Atomic<T>;

  public:
    explicit SettingAtomic(T value) : Plain(value) {}

    [[nodiscard]] T load() const {
      [[maybe_unused]] const Section section;
      const T value = Plain::load();
      if (PoolMonitor::looks_for_settings()) PoolMonitor::setting_found(this, value);
      return value;
    }
    void store(T value) {
      [[maybe_unused]] const Section section;
      Plain::store(value);
      stored(value);
    }
    T exchange(T value) {
      [[maybe_unused]] const Section section;
      const T old = Plain::exchange(value);
      stored(value);
      return old;
    }
    bool compare_and_set(T expected, T desired) {
      [[maybe_unused]] const Section section;
      if (!Plain::compare_and_set(expected, desired)) return false;
      stored(desired);
      return true;
    }

  private:
    void stored(T value) const {
      if (PoolMonitor* const pool = PoolMonitor::at(this)) pool->atomic_stored(this, value);
    }
  };

  template <class T>
  using Atomic =
      std::conditional_t<std::is_same_v<T, Ctl>, CtlAtomic,
                         std::conditional_t<std::is_same_v<T, int> || std::is_same_v<T, bool> ||
                                                std::is_same_v<T, std::int64_t>,
                                            SettingAtomic<T>, typename Base::template Atomic<T>>>;

  class ThreadGroup : public Base::ThreadGroup {
  public:
    ThreadGroup() = default;
    ThreadGroup(const ThreadGroup&) = delete;
    ThreadGroup& operator=(const ThreadGroup&) = delete;
    /// It goes before the pool's queue and settings do.
    ~ThreadGroup() {
      [[maybe_unused]] const Section section;
      if (PoolMonitor* const pool = PoolMonitor::at(this)) pool->end_watch();
    }

    bool start(std::unique_ptr<typename Base::Thread>& thread) {
      if (may_start() && Base::ThreadGroup::start(thread)) return true;
      [[maybe_unused]] const Section section;
      if (PoolMonitor* const pool = PoolMonitor::at(this)) pool->thread_start_failed();
      return false;
    }

  private:
    [[nodiscard]] bool may_start() const {
      [[maybe_unused]] const Section section;
      PoolMonitor* const pool = PoolMonitor::at(this);
      return pool == nullptr || pool->thread_starts();
    }
  };
};

} // namespace ctlpool::check
