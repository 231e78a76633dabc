#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>

namespace ctlpool::support {

/// "1,234,567"
inline std::string grouped(std::uint64_t number) {
  return fmt::to_string(fmt::group_digits(number));
}

} // namespace ctlpool::support
