#pragma once

#include <string_view>

namespace ctlpool {

/// The one bug of seeded.patch that is switched on.
inline std::string_view seeded_bug;

inline bool seeded(std::string_view bug) { return bug == seeded_bug; }

} // namespace ctlpool
