#pragma once

#include <array>
#include <cstdint>

#include "engine/cached/base/layout.hpp"

namespace ctlpool::engine::cached {

/// The order in which a state's fingerprint met the subjects. Two states with one fingerprint
/// differ only in which subject stands at each place.
struct SubjectOrder {
  std::array<std::uint16_t, max_subjects> numbers{}; // 0 for one that the state does not refer to
  Word key = 0;                                      // equal for equal orders
};

} // namespace ctlpool::engine::cached
