#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "run/record.hpp"
#include "support/system.hpp"

namespace ctlpool::sweep {

/// The batches that a sweep has finished, in a file that outlives a kill at any moment.
class Journal {
public:
  /// Reads the file, or starts it. Throws std::runtime_error if it holds anything other than the
  /// journal of a sweep with this identity.
  Journal(std::filesystem::path file, const std::string& identity);

  /// Null unless an earlier run finished that batch.
  [[nodiscard]] const run::Result* find(const std::string& batch) const;
  void add(const run::Record& record);

private:
  std::filesystem::path file_;
  support::Descriptor end_;
  std::map<std::string, run::Result> earlier_;
};

} // namespace ctlpool::sweep
