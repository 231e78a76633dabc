#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "run/job.hpp"
#include "run/record.hpp"
#include "support/input.hpp"

namespace ctlpool::cli {

/// Sends records where the options ask: the table or JSON as they come, and files at the end.
class Reporter {
public:
  void declare(Syntax& syntax);
  /// After Ctrl-C or SIGTERM there are no jobs, and a record says so.
  std::vector<run::Job> prepare(const std::function<std::vector<run::Job>()>& build);
  void add(run::Record record);
  [[nodiscard]] std::span<const run::Record> records() const { return records_; }
  /// Returns the exit code.
  int finish();
  [[nodiscard]] bool prints_json() const { return json_; }

  /// Reports a file that cannot be checked.
  void refuse(const support::InputError& error) const;

private:
  using Format = std::function<std::string(std::span<const run::Record>)>;

  bool json_ = false;
  bool full_trace_ = false;
  bool has_head_ = false;
  std::vector<std::pair<std::string, Format>> files_;
  std::vector<run::Record> records_;

  /// Takes the name of a file to write at the end, and refuses now one that will not do.
  Accept write_later(Format format);
};

} // namespace ctlpool::cli
