#pragma once

#include "ctlpool/platform.hpp"

namespace ctlpool::native {

/// Exported, so that the linker merges the copies of shared objects where it can.
template <class T> [[gnu::visibility("default")]] inline T only_one{};

/// All that the native shim asks of an operating system, as far as the standard library gives it.
/// linux.hpp replaces it. The parameter only puts off the choice until a template is used.
template <class Any> struct System {
  using NoCancellation = PlainPlatform::NoCancellation;
  template <class Thread> using Platform = PlainPlatform;
  template <class T> static T& one_per_process() { return only_one<T>; }
};

} // namespace ctlpool::native
