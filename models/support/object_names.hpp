#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

// What the pass tells traces about the objects that each call is given, or each access is to.
namespace ctlpool::support {

enum class ObjectKind : std::uint8_t {
  atomic,
  lock,
  condition,
  compound, // made of any of those, as a semaphore is; its parts take its name
  plain,    // any other memory of a program
};

struct ObjectName {
  ObjectKind kind{};
  std::string variable;
  /// The variable is a pointer or a reference, so the object may have a better name elsewhere.
  /// Plain memory counts so only behind a pointer.
  bool is_indirect = false;
};

/// A section of a module that is not loaded. For each name it holds some strings that each end in a
/// zero byte: the call's file, line and column, and the fields of an ObjectName.
inline constexpr std::string_view object_names_section = ".ctlpool_names";
inline constexpr std::size_t fields_of_an_object_name = 6;

/// The spelling of a file in that section, and in traces.
inline std::string file_key(const std::filesystem::path& file) { return file.lexically_normal(); }

} // namespace ctlpool::support
