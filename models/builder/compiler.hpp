#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "builder/compile.hpp"
#include "builder/lookups.hpp"

// Runs clang. Failures throw std::runtime_error with its message.
namespace ctlpool::builder {

/// Changes with the programs that the recipe runs, and with the variables that steer them.
std::string digest_of_tools(const Recipe& recipe);

/// Changes with the flags, and with the processor if one of them is like -march=native.
std::string digest_of_unit(const Unit& unit);

/// Other files that it makes have names that start with the object's.
Compilation compile_unit(const Recipe& recipe, const Unit& unit, const support::Layout& layout,
                         const std::string& object);

void link(const Recipe& recipe, const std::vector<std::string>& objects,
          const std::filesystem::path& output);

} // namespace ctlpool::builder
