#include "cli/files.hpp"

#include <unistd.h>

#include <array>
#include <fmt/format.h>

#include <algorithm>

#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::cli {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_in(const std::string& folder, support::Words extensions) try {
  std::vector<std::string> files;
  const auto options = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, options); entry != end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.')) entry.disable_recursion_pending();
    else if (support::find_keyword(path.extension().native(), extensions) && !entry->is_directory())
      files.push_back(path);
  }
  std::ranges::sort(files);
  return files;
} catch (const fs::filesystem_error& error) {
  throw support::InputError({folder}, "cannot read all of this folder: " + error.code().message());
}

} // namespace

std::vector<std::string> expand_folders(const std::vector<std::string>& paths,
                                        std::string_view kind,
                                        const std::vector<std::string_view>& extensions) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code left_to_the_reader;
    if (!fs::is_directory(path, left_to_the_reader)) {
      files.push_back(path);
      continue;
    }
    const std::vector<std::string> found = files_in(path, extensions);
    if (found.empty())
      throw support::InputError({path}, fmt::format("no {} found: the folder has no {} file", kind,
                                                    fmt::join(extensions, " or ")));
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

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
