#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "project/compile_command.hpp"

namespace ctlpool::project {

/// A compile_commands.json. Failures throw support::InputError.
class Database {
public:
  /// Takes the file, or the folder that holds it.
  explicit Database(const std::filesystem::path& place);

  /// How a source, or the source of an object file, is compiled. Paths are relative to the current
  /// folder if they are inside it. Flags that are in `unwanted` are left out.
  [[nodiscard]] SourceFile find(const std::string& file, const Words& unwanted) const;

private:
  std::string path_;
  std::vector<CompileCommand> commands_;
};

} // namespace ctlpool::project
