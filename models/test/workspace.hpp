#pragma once

#include <filesystem>
#include <string>

#include "builder/system.hpp"

namespace ctlpool::test {

struct Ran {
  int exit_code = 0;
  std::string out;
  std::string err;
};

/// A scratch folder in which a test writes files and runs commands as a user would.
class Workspace {
public:
  [[nodiscard]] const std::filesystem::path& path() const { return folder_.path(); }

  void write(const std::string& file, const std::string& text) const;
  [[nodiscard]] std::string read(const std::string& file) const;

  /// Runs a bash script here. `ctlpool` is the program under test, and $MODELS its models/ folder.
  [[nodiscard]] Ran run(const std::string& script) const;

private:
  builder::ScratchFolder folder_{std::filesystem::temp_directory_path()};
};

} // namespace ctlpool::test
