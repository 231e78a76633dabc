#pragma once

#include <filesystem>
#include <string>
#include <variant>

#include "project/words.hpp"

// One entry of a compile_commands.json. Failures throw std::runtime_error.
namespace ctlpool::project {

struct CompileCommand {
  std::filesystem::path folder; // absolute; the other paths may be relative to it
  std::filesystem::path source;
  std::filesystem::path output; // may be empty
  std::variant<std::string, Words> line{};
};

/// What a command compiles, for a compiler that runs in the current folder.
struct SourceFile {
  std::string path;
  Words flags;
};

bool is_object(const std::filesystem::path& file);

/// Relative to the current folder if it is inside, so that a schedule fits any checkout.
std::string from_here(const std::filesystem::path& file);

std::filesystem::path object_of(const CompileCommand& command);

/// With the flags that bear on the program's meaning, but for those in `unwanted`.
SourceFile source_file_of(const CompileCommand& command, const Words& unwanted);

} // namespace ctlpool::project
