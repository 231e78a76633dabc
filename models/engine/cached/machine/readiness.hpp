#pragma once

#include <cstdint>

namespace ctlpool::engine::cached {

enum class Readiness : std::uint8_t {
  blocked,
  possible, // it can take a step, but only by luck: a state with no more than that is a hang
  ready,
};

} // namespace ctlpool::engine::cached
