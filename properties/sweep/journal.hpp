#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "builder/system.hpp"
#include "report/record.hpp"

namespace ctlpool::sweep {

/// The batches that a sweep has finished, in a file that outlives a kill at any moment.
class Journal {
public:
  /// Reads the file, or starts it. Throws std::runtime_error if it holds anything other than the
  /// journal of a sweep with this identity.
  Journal(std::filesystem::path file, const std::string& identity);

  /// Null unless an earlier run finished that batch.
  [[nodiscard]] const check::Result* find(const std::string& batch) const;
  void add(const report::Record& record);

private:
  std::filesystem::path file_;
  builder::Descriptor end_;
  std::map<std::string, check::Result> earlier_;
};

} // namespace ctlpool::sweep
