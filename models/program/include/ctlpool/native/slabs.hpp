// A checked program's timers each get a block of their own, whose use the checker can follow.
#pragma once
#pragma GCC system_header

#include "ctlpool/platform.hpp"

namespace ctlpool::native {

template <class Spinning> using Slabs = PlainPlatform::Slabs;

} // namespace ctlpool::native
