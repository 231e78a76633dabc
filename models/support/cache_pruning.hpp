#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "support/digest.hpp"

namespace ctlpool::support {

inline constexpr std::uintmax_t most_cache_bytes = std::uintmax_t{1} << 30U;

/// The name of an entry, which a suffix may follow. Other programs name files after digests too, so
/// it has a prefix, and pruning touches nothing without that.
std::string entry_name(const Digest& digest);

/// Notes that a file or folder of a cache is in use, if it exists. Returns it.
std::filesystem::path keep_fresh(std::filesystem::path entry);

/// Removes the entries that were used longest ago, until the rest fit, and what killed builds have
/// left. It spares those of the last ten minutes, and all that it does not know by name.
void prune_cache(const std::filesystem::path& cache, std::uintmax_t most_bytes = most_cache_bytes);

} // namespace ctlpool::support
