#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// Which allocations of a user's program may fail. The compiler hands the name to the pass, as an
// attribute of each function.
namespace ctlpool::support {

enum class AllocationFailures : std::uint8_t { handled, any, never };
inline constexpr auto allocation_failure_names =
    std::to_array<std::string_view>({"handled", "any", "never"});
inline constexpr std::string_view allocation_failures_attribute = "ctlpool-allocation-failures";

constexpr std::string_view name_of(AllocationFailures which) {
  return allocation_failure_names.at(static_cast<std::size_t>(which));
}

} // namespace ctlpool::support
