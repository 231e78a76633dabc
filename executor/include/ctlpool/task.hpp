#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <new>
#include <stdexcept>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <vector>

namespace ctlpool {

/// Names one task, as its reference does in Java. An id is never used twice.
enum class TaskId : std::uint64_t { none = 0 };

namespace detail {

template <class F> inline constexpr bool is_nullable = std::is_pointer_v<F>;
template <class Signature> inline constexpr bool is_nullable<std::function<Signature>> = true;

template <class F> void require_callable(const F& function) {
  if constexpr (is_nullable<F> || requires { function.id() == TaskId::none; }) {
    if (!function) throw std::invalid_argument("ctlpool: the task is empty");
  }
}

/// A task's handle on a future, which it gives up in place of a destructor.
template <class F>
concept RunsFuture = requires(F runner) {
  runner.future_is_cancelled();
  runner.release_future();
};

/// A callable that is told the stop token of each pool that it is given to.
template <class F>
concept TakesPoolToken = requires(F function) { function.set_pool_token(std::stop_token()); };

template <class F> int priority_of([[maybe_unused]] const F& function) {
  if constexpr (requires { function.task_priority(); }) return function.task_priority();
  else return 0;
}

} // namespace detail

/// Owns any callable. Moving a Task only copies bytes, so a queue runs no user code under its lock.
class Task {
public:
  Task() = default;

  template <class F>
    requires(!std::same_as<std::decay_t<F>, Task> && std::invocable<std::decay_t<F>&>)
  Task(F&& function) {
    using Stored = std::decay_t<F>;
    detail::require_callable<Stored>(function);
    if constexpr (fits_inline<Stored>) {
      new (parts_.storage.data()) Stored(std::forward<F>(function));
    } else {
      new (parts_.storage.data()) Stored*(new Stored(std::forward<F>(function)));
    }
    parts_.operations = &operations_for<Stored>;
  }

  /// For one more run of a task that has its id already.
  template <class F> Task(F&& function, TaskId id) : Task(std::forward<F>(function)) {
    parts_.id = id;
  }

  Task(Task&& other) noexcept : parts_(std::exchange(other.parts_, {})) {}
  Task& operator=(Task&& other) noexcept {
    Task previous(std::move(other));
    swap(previous);
    return *this;
  }
  ~Task() {
    if (parts_.operations != nullptr) parts_.operations->destroy(parts_.storage);
  }

  void swap(Task& other) noexcept { std::swap(parts_, other.parts_); }

  explicit operator bool() const { return parts_.operations != nullptr; }

  void operator()() {
    detail::require_callable(*this);
    parts_.operations->run(parts_.storage);
  }

  /// Whether the task belongs to a future that was cancelled, so that running it would do nothing.
  [[nodiscard]] bool is_cancelled() const {
    return *this && parts_.operations->is_cancelled(parts_.storage);
  }

  /// What the callable's `task_priority()` returns, or 0 if it has none.
  [[nodiscard]] int priority() const {
    return *this ? parts_.operations->priority(parts_.storage) : 0;
  }

  [[nodiscard]] bool takes_pool_token() const {
    return *this && parts_.operations->set_pool_token != nullptr;
  }
  void set_pool_token(std::stop_token token) {
    if (takes_pool_token()) parts_.operations->set_pool_token(parts_.storage, std::move(token));
  }

  /// For a prefetch only: where the callable's data is, if it begins with a pointer or is boxed.
  [[nodiscard]] const void* likely_data() const {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), parts_.storage.data(), sizeof address);
    return address;
  }

  /// `none` until a pool has been given the task.
  [[nodiscard]] TaskId id() const { return parts_.id; }

  template <class Shim> TaskId identify() {
    if (parts_.id == TaskId::none) parts_.id = Shim::unique_id();
    return parts_.id;
  }

private:
  using Storage = std::array<std::byte, 4 * sizeof(void*)>;

  struct Operations {
    void (*run)(Storage&);
    void (*destroy)(Storage&) noexcept;
    bool (*is_cancelled)(Storage&);
    int (*priority)(Storage&);
    void (*set_pool_token)(Storage&, std::stop_token); // null if the callable takes none
  };

  struct Parts {
    const Operations* operations = nullptr;
    TaskId id = TaskId::none;
    alignas(void*) mutable Storage storage{};
  };

  // Not is_trivially_copyable: for a lambda, g++ 12's answer differs from one source file to the
  // next.
  template <class F>
  static constexpr bool fits_inline =
      std::is_trivially_move_constructible_v<F> && std::is_trivially_destructible_v<F> &&
      sizeof(F) <= sizeof(Storage) && alignof(F) <= alignof(void*);

  template <class F> static F& stored(Storage& storage) {
    if constexpr (fits_inline<F>) return *std::launder(reinterpret_cast<F*>(storage.data()));
    else return **std::launder(reinterpret_cast<F**>(storage.data()));
  }

  template <class F> static void run(Storage& storage) { static_cast<void>(stored<F>(storage)()); }

  template <class F> static void destroy([[maybe_unused]] Storage& storage) noexcept {
    if constexpr (!fits_inline<F>) delete &stored<F>(storage);
    else if constexpr (detail::RunsFuture<F>) stored<F>(storage).release_future();
  }

  template <class F> static bool has_cancelled_future([[maybe_unused]] Storage& storage) {
    if constexpr (detail::RunsFuture<F>) return stored<F>(storage).future_is_cancelled();
    else return false;
  }

  template <class F> static int stored_priority(Storage& storage) {
    return detail::priority_of(stored<F>(storage));
  }

  template <class F>
  static void pass_pool_token([[maybe_unused]] Storage& storage,
                              [[maybe_unused]] std::stop_token token) {
    if constexpr (detail::TakesPoolToken<F>) stored<F>(storage).set_pool_token(std::move(token));
  }

  template <class F>
  static constexpr Operations operations_for{
      run<F>, destroy<F>, has_cancelled_future<F>, stored_priority<F>,
      detail::TakesPoolToken<F> ? pass_pool_token<F> : nullptr};

  Parts parts_;
};

namespace detail {

/// In order. The data of a long list is not in the cache, so it is fetched ahead.
template <class Platform> void destroy(std::vector<Task> tasks) {
  constexpr std::size_t look_ahead = 16;
  constexpr std::size_t usual_data = 112; // the bytes of a future with a small callable
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    Platform::prefetch_data(tasks[std::min(index + look_ahead, tasks.size() - 1)], usual_data);
    tasks[index] = {};
  }
}

} // namespace detail

} // namespace ctlpool
