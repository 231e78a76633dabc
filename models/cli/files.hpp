#pragma once

#include <filesystem>

namespace ctlpool::cli {

/// Throws unless a report may be written there.
void check_writable(const std::filesystem::path& file);

} // namespace ctlpool::cli
