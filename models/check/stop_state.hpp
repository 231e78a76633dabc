#pragma once

#include <memory>
#include <mutex>
#include <utility>

// What the stop sources, tokens and callbacks of a scenario's extended model share. They are those
// of check/include/stop_token, since the standard library's cannot tell a model's threads apart.
namespace ctlpool::check {

class StopState {
public:
  struct Callback {
    void (*run)(Callback&) noexcept = nullptr;
    mutable Callback* next = nullptr; // a stop_callback may be const
  };

  StopState() = default;
  StopState(const StopState&) = delete;
  StopState& operator=(const StopState&) = delete;
  virtual ~StopState() = default;

  [[nodiscard]] virtual bool is_requested() const = 0;
  [[nodiscard]] virtual bool is_possible() const = 0;
  virtual void count_sources(int change) = 0;
  /// Runs the callbacks, and returns true, if it is the first request.
  virtual bool request() = 0;
  /// Returns false if it is too late.
  virtual bool add(Callback& callback) = 0;
  /// Waits if another thread is running it.
  virtual void remove(Callback& callback) = 0;
};

template <class Shim> class StopStateOn final : public StopState {
public:
  [[nodiscard]] bool is_requested() const override { return is_requested_.load(); }
  [[nodiscard]] bool is_possible() const override { return sources_.load() > 0 || is_requested(); }
  void count_sources(int change) override { sources_.add(change); }

  bool request() override {
    std::unique_lock lock(mutex_);
    if (!is_requested_.compare_and_set(false, true)) return false;
    while (Callback* const callback = waiting_) {
      waiting_ = callback->next;
      running_ = callback;
      requester_ = &Shim::Thread::current();
      lock.unlock();
      callback->run(*callback);
      lock.lock();
      running_ = nullptr;
      requester_ = nullptr;
      if (has_returned_ != nullptr) std::exchange(has_returned_, nullptr)->store(true);
    }
    return true;
  }

  bool add(Callback& callback) override {
    const std::lock_guard lock(mutex_);
    if (is_requested()) return false;
    callback.next = std::exchange(waiting_, &callback);
    return true;
  }

  void remove(Callback& callback) override {
    std::unique_lock lock(mutex_);
    for (Callback** link = &waiting_; *link != nullptr; link = &(*link)->next) {
      if (*link != &callback) continue;
      *link = callback.next;
      return;
    }
    if (running_ != &callback || requester_ == &Shim::Thread::current()) return;
    Flag has_returned{false};
    has_returned_ = &has_returned;
    lock.unlock();
    has_returned.await(true);
  }

private:
  using Flag = typename Shim::template Atomic<bool>;

  Flag is_requested_{false};
  typename Shim::template Atomic<int> sources_{1};
  typename Shim::Mutex mutex_; // guards all that follows
  Callback* waiting_ = nullptr;
  Callback* running_ = nullptr;
  typename Shim::Thread* requester_ = nullptr; // which runs it
  Flag* has_returned_ = nullptr;               // for the thread that waits to remove it
};

/// Each module defines it for its shim.
inline std::shared_ptr<StopState> make_stop_state();

} // namespace ctlpool::check
