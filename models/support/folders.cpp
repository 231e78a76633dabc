#include "support/folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "support/input.hpp"

namespace ctlpool::support {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> files_in(const std::string& folder, Words extensions) try {
  std::vector<std::string> files;
  const auto options = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry(folder, options); entry != end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().native().starts_with('.')) entry.disable_recursion_pending();
    else if (find_keyword(path.extension().native(), extensions) && !entry->is_directory())
      files.push_back(path);
  }
  std::ranges::sort(files);
  return files;
} catch (const fs::filesystem_error& error) {
  throw InputError({folder}, "cannot read all of this folder: " + error.code().message());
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
      throw InputError({path}, fmt::format("no {} found: the folder has no {} file", kind,
                                           fmt::join(extensions, " or ")));
    files.insert(files.end(), found.begin(), found.end());
  }
  return files;
}

} // namespace ctlpool::support
