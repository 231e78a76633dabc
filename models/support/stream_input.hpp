#pragma once

#include <cstdint>

namespace ctlpool::support {

/// What a call of an input stream fills in, through its second argument. The pass tells the
/// checker.
enum class StreamInput : std::uint8_t {
  none,
  value, // a number or a character
  text,  // an array, whose size is the third argument
  string,
};

} // namespace ctlpool::support
