#pragma once

#include <array>
#include <cstdint>

// What instrumented code and the engine share about undefined values: see pass/definedness.hpp.
namespace ctlpool::engine::cached {

/// How a value steers the program.
enum class ValueUse : std::uint8_t { branch, address, size, argument };

/// A call passes the shadow of each argument in a slot, and that of its result in the first. They
/// are all zero whenever a thread stops, so they are no part of the state.
inline constexpr unsigned shadow_slot_count = 32;
using ShadowSlots = std::array<__uint128_t, shadow_slot_count>;
extern "C" ShadowSlots ctlpool_shadow_slots;

} // namespace ctlpool::engine::cached
