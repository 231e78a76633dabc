#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ctlpool::cli {

/// The paths in their order, with each folder replaced by the sorted files at any depth in it
/// that have one of these lower-case extensions and are not hidden. Throws support::InputError for
/// a folder that has none, and calls them by `kind`.
std::vector<std::string> expand_folders(const std::vector<std::string>& paths,
                                        std::string_view kind,
                                        const std::vector<std::string_view>& extensions);

/// Throws unless a report may be written there.
void check_writable(const std::filesystem::path& file);

} // namespace ctlpool::cli
