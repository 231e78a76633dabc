#pragma once

#include <stdexcept>
#include <stop_token>

#include "check/probes/kit.hpp"
#include "ctlpool/future_task.hpp"

namespace ctlpool::check {

/// Probes of a future's shared state, with no pool round it.
template <class Shim> class FutureProbes {
  using Kit = ProbeKit<Shim>;
  static constexpr auto claim = Kit::claim;

public:
  static void futures() {
    waiter_wakes_first(/*cancels=*/true);
    waiter_wakes_first(/*cancels=*/false);
    result_cannot_move();
    read_after_fork();
  }

private:
  /// Its callable's destructor waits for the thread that waits for the future.
  struct Lingering : FutureTask<Shim, void> {
    using FutureTask<Shim, void>::FutureTask;
    void let_go() noexcept override { has_woken.await(true); }
    typename Kit::Flag has_woken{false};
  };

  static void waiter_wakes_first(bool cancels) {
    const std::stop_source source;
    Lingering future(source);
    const std::stop_callback callback(source.get_token(), [&] { future.has_woken.await(true); });
    const typename Kit::Beside waiter([&] { future.has_woken.store(future.await_done(forever)); });
    if (cancels) future.cancel(true);
    else future.abandon();
  }

  struct Stuck {
    Stuck() = default;
    // NOLINTNEXTLINE(*-noexcept-move-*, bugprone-exception-escape): that is its purpose
    Stuck(Stuck&& /*other*/) { throw std::range_error("it cannot be moved"); }
  };

  static void result_cannot_move() {
    FutureTask<Shim, Stuck> future{std::stop_source(std::nostopstate)};
    auto make = [] { return Stuck(); };
    future.run(make);
    claim(Kit::template throws<std::range_error>([&] { future.template report<true>(); }),
          "a future holds what its result's move constructor has thrown");
  }

  /// Every call is as if in a forked child.
  struct ForkedShim : Shim {
    struct Platform : PlainPlatform {
      struct Origin : PlainPlatform::Origin {
        void require_same_process() const { throw std::logic_error("forked"); }
      };
    };
  };

  static void read_after_fork() {
    FutureTask<ForkedShim, void> future{std::stop_source(std::nostopstate)};
    const auto is_refused = Kit::template throws<std::logic_error>;
    claim(is_refused([&] { future.await_done(Kit::no_time); }) &&
              is_refused([&] { future.cancel(false); }),
          "a forked child cannot wait for a future, or cancel it");
    auto nothing = [] {};
    future.run(nothing);
    claim(!is_refused([&] { future.await_done(forever); }),
          "a forked child can read a future that was done before the fork");
  }
};

} // namespace ctlpool::check
