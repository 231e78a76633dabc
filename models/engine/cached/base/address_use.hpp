#pragma once

#include <cstdint>

namespace ctlpool::engine::cached {

/// What an operation on two numbers does, as far as that matters if one is an address.
enum class AddressUse : std::uint8_t {
  difference,
  mask,
  remainder,
  bucket, // the remainder that picks a bucket in a hash table of the C++ library
  flip,   // exclusive or
  other,
  sum,
};

} // namespace ctlpool::engine::cached
