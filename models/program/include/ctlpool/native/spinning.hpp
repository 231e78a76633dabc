// Turns off the executor's spinning in a checked program. Each poll that comes before a sleep would
// multiply the states, and says no more than the last one.
#pragma once
#pragma GCC system_header

#define DefaultSpinning SpinningOnRealThreads
#include_next <ctlpool/native/spinning.hpp>
#undef DefaultSpinning

namespace ctlpool::native {

struct DefaultSpinning : SpinningOnRealThreads {
  static constexpr int pauses = 0;
  static constexpr int yields = 0;
  static constexpr int yields_before_parking = 0;
};

} // namespace ctlpool::native
