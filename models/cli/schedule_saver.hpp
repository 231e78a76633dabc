#pragma once

#include <optional>
#include <span>
#include <string>

#include "cli/options.hpp"
#include "cli/reporter.hpp"
#include "replay/schedule_file.hpp"

namespace ctlpool::cli {

/// --save-schedule.
class ScheduleSaver {
public:
  void declare(Syntax& syntax);
  /// For a command that has these options, before it loads the model. Refuses an engine that cannot
  /// replay, and copies the user's files while they are as the search will see them.
  void prepare(run::ModelChoice& model);
  /// Finishes the report, saves the schedule, and returns the report's exit code.
  int finish(Reporter& reporter) const;

private:
  /// Takes the first violation, an unexpected one if there is any.
  void save(std::span<const run::Record> records) const;

  std::string file_;
  std::optional<replay::Code> code_;
};

} // namespace ctlpool::cli
