#include "cli/project_options.hpp"

#include <algorithm>

#include "project/database.hpp"
#include "support/input.hpp"

namespace ctlpool::cli {
namespace {

constexpr std::size_t most_list_bytes = std::size_t{16} << 20U;

std::vector<std::string> names_listed_in(const std::string& file) {
  const std::string text = support::read_file(file, most_list_bytes);
  std::vector<std::string> names;
  for (std::string_view rest = text; !rest.empty();) names.emplace_back(support::take_line(rest));
  std::erase(names, "");
  return names;
}

} // namespace

void ProjectOptions::declare(Syntax& syntax) {
  syntax.option("-p", "FOLDER", store_text(database_),
                "For a program: take each file's flags from the compile_commands.json there");
  syntax.option("--libraries", "FILE", store_text(library_list_),
                "With -p: more files, one a line, each linked only if the program needs it");
  syntax.option(
      "--drop-flags", "WORDS",
      [this](const std::string& words) { dropped_flags_ = project::split_command(words); },
      "With -p: leave these words out of each command");
}

bool ProjectOptions::applies_to(const std::vector<std::string>& paths) const {
  for (const std::string& path : paths) {
    if (std::filesystem::path(path).filename() == "compile_commands.json")
      throw support::InputError({path}, "give this to -p, and name the program's files after it");
  }
  if (database_.empty() && (!library_list_.empty() || !dropped_flags_.empty()))
    throw std::runtime_error("--libraries and --drop-flags need -p");
  return !database_.empty();
}

void ProjectOptions::complete(program::Spec& spec) const {
  if (database_.empty()) return;
  const project::Database database(database_);
  const auto add = [&](project::SourceFile file) {
    spec.sources.push_back(std::move(file.path));
    spec.file_flags.push_back(std::move(file.flags));
  };
  for (const std::string& name : std::exchange(spec.sources, {})) {
    add(database.find(name, dropped_flags_));
    if (!program::is_source(spec.sources.back()))
      throw support::InputError({spec.sources.back()}, "this is not a C or C++ source file");
  }
  if (library_list_.empty()) return;
  for (const std::string& name : names_listed_in(library_list_)) {
    project::SourceFile file = database.find(name, dropped_flags_);
    // If the program calls into a file of another language, the checker names the function.
    if (!program::is_source(file.path)) continue;
    spec.library_files.push_back(spec.sources.size());
    add(std::move(file));
  }
}

} // namespace ctlpool::cli
