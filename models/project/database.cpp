#include "project/database.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "support/input.hpp"

namespace ctlpool::project {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_database_bytes = std::size_t{1} << 30U;
constexpr int deepest_database = 16;

CompileCommand command_in(const nlohmann::json& entry, const fs::path& start) {
  CompileCommand command{.folder = start / entry.at("directory").get<std::string>(),
                         .source = entry.at("file").get<std::string>(),
                         .output = entry.value("output", "")};
  if (entry.contains("arguments")) command.line = entry.at("arguments").get<Words>();
  else command.line = entry.at("command").get<std::string>();
  return command;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code absent; // an object need not have been built
  return one.filename() == other.filename()
             ? fs::weakly_canonical(one, absent) == fs::weakly_canonical(other, absent)
             : fs::equivalent(one, other, absent);
}

/// A command that cannot be read matters only if it seems to be the one.
bool makes(const CompileCommand& command, const fs::path& object) try {
  return is_same_file(object_of(command), object);
} catch (const std::runtime_error&) {
  return object.filename().native().starts_with(command.source.stem().native() + ".");
}

} // namespace

Database::Database(const fs::path& place)
    : path_(fs::is_directory(place) ? place / "compile_commands.json" : place) {
  if (!fs::exists(path_))
    throw support::InputError(
        {path_}, "there is no such file; CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON");
  const std::string text = support::read_file(path_, most_database_bytes);
  if (support::depth_of_json(text) > deepest_database)
    throw support::InputError({path_}, "it is nested too deeply for a list of compile commands");
  const nlohmann::json entries = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!entries.is_array())
    throw support::InputError({path_}, "this is not a list of compile commands in JSON");
  const fs::path start = fs::weakly_canonical(fs::absolute(path_)).parent_path();
  try {
    for (const nlohmann::json& entry : entries) commands_.push_back(command_in(entry, start));
  } catch (const nlohmann::json::exception&) {
    throw support::InputError(
        {path_}, fmt::format(R"(entry {} needs "directory", "file", and "command" or "arguments")",
                             commands_.size() + 1));
  }
}

SourceFile Database::find(const std::string& file, const Words& unwanted) const try {
  const fs::path wanted = fs::absolute(file);
  std::vector<SourceFile> ways;
  std::string objects;
  for (const CompileCommand& command : commands_) {
    if (is_object(file) ? !makes(command, wanted)
                        : !is_same_file(command.folder / command.source, wanted))
      continue;
    SourceFile way = source_file_of(command, unwanted);
    if (ways.empty() || way.flags != ways.front().flags) ways.push_back(std::move(way));
    objects += "\n  " + from_here(object_of(command));
  }
  if (ways.empty()) throw std::runtime_error("no command is listed for it");
  if (ways.size() > 1)
    throw std::runtime_error(
        "it is listed more than once, with different flags; name one of its objects in its place:" +
        objects);
  return ways.front();
} catch (const std::runtime_error& error) {
  throw support::InputError({path_}, file + ": " + error.what());
}

} // namespace ctlpool::project
