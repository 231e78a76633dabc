#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

// Whose code a source file is, by its path in the debug information. The pass includes this, so it
// has no source file.
namespace ctlpool::support {

enum class Origin : std::uint8_t {
  user,              // also the executor, since that is what gets checked
  installed_library, // any other header of the system, such as Boost's
  standard_library,
  checker,
};

/// The checker's sources that become part of a user's program are compiled with
/// -fdebug-prefix-map, so that their paths start with this. No real file's path can.
inline constexpr std::string_view checker_prefix = "/dev/null/ctlpool/";

/// For a file of a user's program, where relative paths are the user's.
inline Origin origin_in_program(std::string_view file) {
  if (!file.starts_with('/')) return Origin::user;
  if (file.starts_with(checker_prefix)) return Origin::checker;
  // Clang reaches the C++ library by way of "/usr/bin/../lib/gcc", or of "/bin/../lib/gcc".
  const std::string path = std::filesystem::path(file).lexically_normal();
  if (path.starts_with("/usr/include/c++/") || path.starts_with("/include/c++/") ||
      path.starts_with("/usr/include/x86_64-linux-gnu/") ||
      path.starts_with("/include/x86_64-linux-gnu/"))
    return Origin::standard_library;
  return path.starts_with("/usr/include/") || path.starts_with("/usr/lib/llvm-")
             ? Origin::installed_library
             : Origin::user;
}

/// For a file of a scenario's model. That is compiled in the checker's own tree, and is given a
/// user's extension or patched headers by absolute paths.
inline Origin origin_in_model(std::string_view file) {
  if (file.starts_with('/')) return origin_in_program(file);
  const std::string path = std::filesystem::path(file).lexically_normal();
  // The catalogue's extensions stand for what a user would write.
  return path.starts_with("executor/") || path.starts_with("models/races/") ? Origin::user
                                                                            : Origin::checker;
}

/// "pool.hpp" for that header of the executor, wherever it was copied or installed. Empty for any
/// other file.
inline std::string_view executor_header(std::string_view file) {
  constexpr std::string_view folder = "include/ctlpool/";
  const std::size_t at = file.rfind(folder);
  return at == std::string_view::npos ? std::string_view() : file.substr(at + folder.size());
}

} // namespace ctlpool::support
