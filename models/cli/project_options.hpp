#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"
#include "program/program.hpp"

namespace ctlpool::cli {

/// What `check` takes for a program that is part of a project with a build system.
class ProjectOptions {
public:
  void declare(Syntax& syntax);

  /// Whether the paths can only be a program's. Throws std::runtime_error if -p is missing.
  [[nodiscard]] bool applies_to(const std::vector<std::string>& paths) const;

  /// Adds the libraries' files, puts sources in the place of objects, and gives each its flags.
  void complete(program::Spec& spec) const;

private:
  std::string database_;
  std::string library_list_;
  std::vector<std::string> dropped_flags_;
};

} // namespace ctlpool::cli
