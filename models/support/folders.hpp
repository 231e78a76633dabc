#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ctlpool::support {

/// The paths in their order, with each folder replaced by the sorted files at any depth in it
/// that have one of these lower-case extensions and are not hidden. Throws InputError for
/// a folder that has none, and calls them by `kind`.
std::vector<std::string> expand_folders(const std::vector<std::string>& paths,
                                        std::string_view kind,
                                        const std::vector<std::string_view>& extensions);

} // namespace ctlpool::support
