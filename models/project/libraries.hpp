#pragma once

#include <cstddef>
#include <vector>

#include "project/words.hpp"

namespace ctlpool::project {

/// The objects that a linker would take if those at the indices were in a static library: all the
/// others, and each that is the first to define a symbol that is still missing.
Words objects_to_link(const Words& objects, const std::vector<std::size_t>& in_library);

} // namespace ctlpool::project
