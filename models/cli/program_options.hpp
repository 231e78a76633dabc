#pragma once

#include <string>
#include <vector>

#include "cli/options.hpp"
#include "cli/project_options.hpp"
#include "program/program.hpp"

namespace ctlpool::cli {

/// What `check` takes for a C or C++ program, and for nothing else.
class ProgramOptions {
public:
  void declare(Syntax& syntax);

  void compile_on(int cores) { spec_.compile_jobs = cores; }

  /// Whether the paths are a program. Throws std::runtime_error if they or the options are a mix.
  [[nodiscard]] bool applies_to(const std::vector<std::string>& paths,
                                const run::ModelChoice& model) const;

  /// Compiles the program if the cache lacks it.
  [[nodiscard]] program::Built build(const std::vector<std::string>& paths,
                                     const run::ModelChoice& model) const;

private:
  program::Spec spec_;
  ProjectOptions project_;
  bool is_given_ = false;
};

} // namespace ctlpool::cli
