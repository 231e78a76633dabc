#pragma once

#include <string_view>

// Whether a user's program is held to the aliasing rules. The compiler hands that to the pass, as
// an attribute of each function.
namespace ctlpool::support {

inline constexpr std::string_view aliasing_attribute = "ctlpool-aliasing";
inline constexpr std::string_view strict_aliasing = "strict";
inline constexpr std::string_view relaxed_aliasing = "relaxed";

} // namespace ctlpool::support
