#pragma once

#include <filesystem>
#include <source_location>
#include <string>

#include "support/system.hpp"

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
  /// Fails the test if the script is killed or does not end.
  [[nodiscard]] Ran run(const std::string& script) const;
  /// Runs it, and fails the test unless it exits so and prints that text. Returns both streams.
  std::string expect(const std::string& script, int exit_code, std::string_view text,
                     std::source_location where = std::source_location::current()) const;

private:
  support::ScratchFolder folder_{std::filesystem::temp_directory_path()};
};

} // namespace ctlpool::test
