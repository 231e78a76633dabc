#pragma once

#include <type_traits>

namespace ctlpool {

/// What an operating system can do to a pool that Java's runtime cannot. A shim may name a class
/// with these members `Platform`. One that does not, or a port, does without them.
struct PlainPlatform {
  /// While one exists, a request to cancel the calling thread waits.
  struct NoCancellation {};
};

namespace detail {

template <class Shim> struct PlatformFor : std::type_identity<PlainPlatform> {};
template <class Shim>
  requires requires { typename Shim::Platform; }
struct PlatformFor<Shim> : std::type_identity<typename Shim::Platform> {};

} // namespace detail

template <class Shim> using PlatformOf = typename detail::PlatformFor<Shim>::type;

} // namespace ctlpool
