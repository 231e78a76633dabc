#include "cli/files.hpp"

#include <unistd.h>

#include <array>

#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::cli {

namespace fs = std::filesystem;

void check_writable(const fs::path& file) {
  constexpr auto inputs = std::to_array<std::string_view>(
      {".toml", ".patch", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"});
  if (!file.has_filename() || fs::is_directory(file))
    throw std::runtime_error(support::quote(file.native()) + " is not the name of a file");
  // As in `--junit *.toml`, where the name of the report was forgotten.
  if (support::find_keyword(file.extension().native(), inputs) && fs::exists(file))
    throw std::runtime_error("will not write a report over " + file.string());
  const fs::path needed = fs::exists(file) ? file : fs::absolute(file).parent_path();
  if (access(needed.c_str(), W_OK) != 0) support::throw_errno("write " + file.string());
}

} // namespace ctlpool::cli
