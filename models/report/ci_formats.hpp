#pragma once

#include <span>
#include <string>

#include "run/record.hpp"

namespace ctlpool::report {

/// A test case a record. A violation is a <failure>, and a search that did not finish an <error>.
std::string to_junit(std::span<const run::Record> records);

/// A line that GitHub Actions shows as an error on that file. Line 0 stands for the whole file.
std::string github_annotation(const std::string& file, std::size_t line, const std::string& title,
                              const std::string& message);

/// Lines that GitHub Actions can only show. JSON keeps its meaning.
std::string without_workflow_commands(std::string_view text);

} // namespace ctlpool::report
