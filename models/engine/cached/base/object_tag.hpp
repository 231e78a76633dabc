#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What a program's pass and the engine share about the object that a byte belongs to: see
// memory/object_tags.hpp. A tag is the number of a scalar type, or 0, with the flags below.
namespace ctlpool::engine::cached {

using Tag = std::uint16_t;

/// By their numbers, and named as clang's alias analysis does. Enumerations take the later numbers,
/// and then come the pointers whose targets are known.
inline constexpr auto scalar_types = std::to_array<std::string_view>(
    {"", "omnipotent char", "bool", "short", "int", "long", "long long", "__int128", "float",
     "double", "long double", "any pointer", "wchar_t", "char16_t", "char32_t"});
/// It may be read as anything, so only the bytes of a destroyed object keep it.
inline constexpr Tag character_type = 1;
inline constexpr Tag long_type = 5;
inline constexpr Tag long_long_type = 6;
/// A void*, or one whose target is not known. It stands for every other pointer.
inline constexpr Tag any_pointer_type = 11;
static_assert(scalar_types[long_type] == "long" && scalar_types[long_long_type] == "long long" &&
              scalar_types[any_pointer_type] == "any pointer");
inline constexpr Tag first_pointer_type = 0x100;
/// The type of a destroyed byte in which a container has no element. Nothing else may be there.
inline constexpr Tag spare_type = first_pointer_type - 1;
inline constexpr Tag type_bits = 0xfff;

/// The type is that of a declaration, so it stays whatever is written.
inline constexpr Tag is_fixed_byte = 0x1000;
/// Of a const variable.
inline constexpr Tag is_const_byte = 0x2000;
/// Of a const object whose place another may take: a member, or one in allocated storage.
inline constexpr Tag is_const_part = 0x4000;
/// With a type, the library owns the storage. Without one, the program may use it as it likes.
inline constexpr Tag is_destroyed_byte = 0x8000;

/// What a use needs of its bytes. It lacks an object if all are destroyed, and an element if the
/// library also owns them.
enum class Demand : std::uint8_t { an_object, an_element, no_spare_byte };

/// An access is described by its type and these flags.
inline constexpr std::uint32_t writes_for_the_program = 0x1'0000;
/// It names a member of a class that has a destructor, so there has to be such an object.
inline constexpr std::uint32_t writes_to_a_member = 0x2'0000;
/// In C++, bytes with no type hold an object that was created implicitly. A read shows of which.
inline constexpr std::uint32_t read_settles_the_type = 0x4'0000;
/// The type is only known to be an integer of that width, an enumeration or a pointer.
inline constexpr std::uint32_t is_of_any_integer = 0x8'0000;

/// The type in a tag or a description, with all pointers as one.
constexpr std::uint8_t kind_of_type(std::uint32_t type) {
  return (type & type_bits) < first_pointer_type ? type & type_bits : any_pointer_type;
}

/// Whether the aliasing rules let an object with this tag have such an access.
constexpr bool may_be_used_as(Tag tag, std::uint32_t description) {
  const Tag actual = tag & type_bits;
  const Tag used = description & type_bits;
  if (actual <= character_type || used <= character_type || actual == used) return true;
  if ((description & is_of_any_integer) != 0)
    return actual >= any_pointer_type || (actual == long_long_type && used == long_type);
  return kind_of_type(actual) == kind_of_type(used) &&
         (actual == any_pointer_type || used == any_pointer_type);
}

/// A tag for each byte of a type. It repeats for an array.
struct TagMap {
  const Tag* tags;
  std::size_t period;
};

} // namespace ctlpool::engine::cached
