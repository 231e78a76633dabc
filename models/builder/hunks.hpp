#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ctlpool::builder {

/// A unified diff, without the context of each hunk that no longer fits the files in `tree` but
/// whose changed lines still stand there exactly once. Unlike the fuzz of `patch`, this never has
/// to choose among places.
std::string without_outdated_context(std::string_view patch, const std::filesystem::path& tree);

} // namespace ctlpool::builder
