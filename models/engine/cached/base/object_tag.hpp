#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

// What a program's pass and the engine share about the object that a byte belongs to: see
// memory/object_tags.hpp. A tag is the number of a scalar type, or 0, with the flags below and the
// number of the structure whose member it is.
namespace ctlpool::engine::cached {

using Tag = std::uint32_t;

/// By their numbers, and named as clang's alias analysis does. The later numbers tell enumerations
/// apart, and the pointers whose targets are known.
inline constexpr auto scalar_types = std::to_array<std::string_view>(
    {"", "omnipotent char", "bool", "short", "int", "long", "long long", "__int128", "float",
     "double", "long double", "any pointer", "wchar_t", "char16_t", "char32_t", "enumeration"});
/// It may be read as anything, so only the bytes of a destroyed object keep it.
inline constexpr Tag character_type = 1;
/// A void*, or one whose target is not known. It stands for every other pointer.
inline constexpr Tag any_pointer_type = 11;
inline constexpr Tag any_enumeration_type = 15;
static_assert(scalar_types[any_pointer_type] == "any pointer" &&
              scalar_types[any_enumeration_type] == "enumeration");
/// The type of a destroyed byte in which a container has no element. Nothing else may be there.
inline constexpr Tag spare_type = scalar_types.size();
inline constexpr Tag first_enumeration_type = spare_type + 1;
inline constexpr Tag first_pointer_type = 0x400;
inline constexpr Tag type_bits = 0xfff;

/// The type is that of a declaration, so it stays whatever is written. A byte that has lost its
/// type with its object takes that of the next.
inline constexpr Tag is_fixed_byte = 0x1000;
/// Of a const variable.
inline constexpr Tag is_const_byte = 0x2000;
/// Of a const object whose place another may take: a member, or one in allocated storage.
inline constexpr Tag is_const_part = 0x4000;
/// With is_const_part: the program may use the storage again, and need not say so.
inline constexpr Tag is_in_raw_storage = 0x8000;
/// With either: a store to a bit-field that is not const also reaches it.
inline constexpr Tag shares_with_a_bit_field = 0x1'0000;
/// It keeps the kind of its type if it was a scalar, and as its owner has the class that ended.
inline constexpr Tag is_destroyed_byte = 0x2'0000;
/// With is_destroyed_byte: the storage is the library's, and not for the program to use.
inline constexpr Tag is_owned_byte = 0x4'0000;
/// With is_destroyed_byte: it may be a neighbour's too, so it only concerns that class's methods.
inline constexpr Tag is_of_an_empty_class = 0x8'0000;
/// Of the node that a list or a tree keeps within itself, and that its end() leads to.
inline constexpr Tag starts_an_end_node = 0x10'0000;

/// The innermost structure around a scalar. It is 0 if that is not known.
inline constexpr unsigned owner_shift = 21;
inline constexpr Tag owner_bits = ~Tag{0} << owner_shift;
/// It is known to be none whose members the program accesses.
inline constexpr Tag no_such_owner = Tag{1} << owner_shift;
inline constexpr Tag type_and_owner_bits = type_bits | owner_bits;

/// What a use needs of its bytes. It lacks an object if all are destroyed, and an element if the
/// library also owns them.
enum class Demand : std::uint8_t { an_object, an_element, no_spare_byte };

/// An access is described by its type, its owner and these flags.
inline constexpr std::uint32_t writes_for_the_program = 0x1'0000;
/// It names a member of a class that has a destructor, so there has to be such an object.
inline constexpr std::uint32_t writes_to_a_member = 0x2'0000;
/// In C++, bytes with no type hold an object that was created implicitly. A read shows of which.
inline constexpr std::uint32_t read_settles_the_type = 0x4'0000;
/// It is to one that is not const, and leaves the others as they are.
inline constexpr std::uint32_t writes_a_free_bit_field = 0x8'0000;

constexpr bool is_a_type(Tag tag) { return (tag & type_bits) > character_type; }

/// The type in a tag or a description, with all pointers as one, and all enumerations.
constexpr std::uint8_t kind_of_type(std::uint32_t type) {
  if ((type & type_bits) < first_enumeration_type) return type & type_bits;
  return (type & type_bits) < first_pointer_type ? any_enumeration_type : any_pointer_type;
}

/// A declaration leaves no doubt about the owner.
constexpr Tag as_declared(Tag type) {
  if (!is_a_type(type)) return 0;
  return type | is_fixed_byte | ((type & owner_bits) == 0 ? no_such_owner : 0);
}

constexpr bool have_like_types(Tag one, Tag other) {
  one &= type_bits;
  other &= type_bits;
  return one == other || (kind_of_type(one) == kind_of_type(other) &&
                          (one == any_pointer_type || other == any_pointer_type));
}

/// Whether the aliasing rules let an object with this tag have such an access.
constexpr bool may_be_used_as(Tag tag, std::uint32_t description) {
  if (!is_a_type(tag) || !is_a_type(description)) return true;
  const Tag actual = tag & owner_bits;
  const Tag used = description & owner_bits;
  return have_like_types(tag, description) && (actual == used || actual == 0 || used == 0);
}

/// A tag for each byte of a type. It repeats for an array.
struct TagMap {
  const Tag* tags;
  std::size_t period;

  [[nodiscard]] Tag at(std::size_t offset) const { return period == 0 ? 0 : tags[offset % period]; }
};

} // namespace ctlpool::engine::cached
