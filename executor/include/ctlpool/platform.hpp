#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

namespace ctlpool {

class Task;

/// What an operating system can do to a pool that Java's runtime cannot. A shim may name a class
/// with these members `Platform`. One that does not, or a port, does without them.
struct PlainPlatform {
  /// While one exists, a request to cancel the calling thread waits.
  struct NoCancellation {};

  /// The process in which a pool or a future was made, which a forked child is not. The child has
  /// no other thread, so it must take no lock that one of those may have held.
  struct Origin {
    [[nodiscard]] static constexpr bool is_inherited() { return false; }
    void require_same_process() const {}
  };

  /// The calls of a pool that are under way. A `Call` spans one.
  struct Callers {
    struct Call {
      explicit Call(Callers& /*callers*/) {}
    };
    void await_return() {}
  };

  /// A hint that these bytes are about to be used. The address need not be valid.
  static void prefetch(const void* /*start*/, std::size_t /*bytes*/) {}
  /// The same for the first bytes of what a task refers to.
  static void prefetch_data(const Task& /*task*/, std::size_t /*bytes*/) {}

  /// Where a pool's timers get their memory. Each holds a share of `counted`, which so tells how
  /// many there are.
  struct Slabs {
    template <class T, class Counted, class... Arguments>
    std::shared_ptr<T> make_shared(const Counted& /*counted*/, Arguments&&... arguments) {
      return std::make_shared<T>(std::forward<Arguments>(arguments)...);
    }
  };

  /// Keeps a child that a task has forked from going on to its parent's other tasks.
  static void end_thread_if_inherited(const Origin& /*origin*/) {}

  /// Whether closing the pool could wait for ever: in a forked child, or in a task's exit().
  template <class Pool> static bool cannot_close(Pool& /*pool*/) { return false; }
};

namespace detail {

template <class Shim> struct PlatformFor : std::type_identity<PlainPlatform> {};
template <class Shim>
  requires requires { typename Shim::Platform; }
struct PlatformFor<Shim> : std::type_identity<typename Shim::Platform> {};

} // namespace detail

template <class Shim> using PlatformOf = typename detail::PlatformFor<Shim>::type;

namespace detail {

/// A T whose destructor takes a lock, which a child that is forked during its life does not run.
template <class Shim, class T> class LeftAloneByChild {
public:
  template <class... Arguments>
  explicit LeftAloneByChild(const Arguments&... arguments) : value(arguments...) {}
  LeftAloneByChild(const LeftAloneByChild&) = delete;
  LeftAloneByChild& operator=(const LeftAloneByChild&) = delete;
  ~LeftAloneByChild() {
    if (!origin_.is_inherited()) value.~T();
  }

private:
  [[no_unique_address]] typename PlatformOf<Shim>::Origin origin_;
  union {
    T value;
  };
};

} // namespace detail
} // namespace ctlpool
