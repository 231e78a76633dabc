#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What a program's pass and the engine share about the object that a byte belongs to: see
// memory/object_tags.hpp. A tag is the number of a scalar type, or 0, with the flags below.
namespace ctlpool::engine::cached {

using Tag = std::uint8_t;

/// By their numbers, and named as clang's alias analysis does. Enumerations take the later numbers.
inline constexpr auto scalar_types = std::to_array<std::string_view>(
    {"", "omnipotent char", "bool", "short", "int", "long", "long long", "__int128", "float",
     "double", "long double", "any pointer", "wchar_t", "char16_t", "char32_t"});
/// It may be read as anything, so only the bytes of a destroyed object keep it.
inline constexpr Tag character_type = 1;
inline constexpr Tag type_bits = 0x3f;
inline constexpr Tag is_const_byte = 0x40;
/// With a type, the library owns the storage. Without one, the program may use it as it likes.
inline constexpr Tag is_destroyed_byte = 0x80;
/// The type of a destroyed byte in which a container has no element. Nothing else may be there.
inline constexpr Tag spare_type = type_bits;

/// What a use needs of its bytes. It lacks an object if all are destroyed, and an element if the
/// library also owns them.
enum class Demand : std::uint8_t { an_object, an_element, no_spare_byte };

/// A write is described by its type and these flags.
inline constexpr std::uint32_t writes_for_the_program = 0x100;
/// It names a member of a class that has a destructor, so there has to be such an object.
inline constexpr std::uint32_t writes_to_a_member = 0x200;

/// A tag for each byte of a type. It repeats for an array.
struct TagMap {
  const Tag* tags;
  std::size_t period;
};

} // namespace ctlpool::engine::cached
