#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <vector>

// The words of a compiler's command. No shell ever sees them. Failures throw std::runtime_error.
namespace ctlpool::project {

using Words = std::vector<std::string>;

/// Takes quotes and backslashes away, and expands nothing.
Words split_command(const std::string& command);

/// With the words of FILE in place of each @FILE, which is relative to `folder`.
Words with_response_files(const Words& words, const std::filesystem::path& folder);

/// Whether one of these patterns, which are like the shell's, fits the whole word.
bool fits(const std::string& word, std::initializer_list<const char*> patterns);

} // namespace ctlpool::project
