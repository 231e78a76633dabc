#pragma once

#include <optional>

#include "pass/source_text.hpp"

// What an expression such as `table[1].inner.name` or `&grid[0][0]` stands for.
namespace ctlpool::pass {

/// A part of a variable, within which a pointer has to stay.
struct Part {
  enum class Kind : std::uint8_t { array, row, scalar, structure };

  Kind kind;
  std::uint64_t offset;
  std::uint64_t size;
  bool is_of_bytes = false;

  bool operator==(const Part&) const = default;
};

struct Designated {
  enum class Use : std::uint8_t { accessed, indexed, pointed_to };

  /// As far as it is constant.
  std::uint64_t offset;
  Use use;
  /// None if a pointer may reach all of the variable.
  std::optional<Part> bounds;
};

/// Follows the members and the constant indices that come after a name for a variable of that type.
/// With a `goal`, each other index is taken for the constant that leads towards that offset.
Designated designated_by(const Token* name, const llvm::DIType* type,
                         std::optional<std::uint64_t> goal);

/// The name and the place of a member array that starts at that offset in a variable of the type.
std::optional<std::pair<llvm::StringRef, Part>> member_array_at(const llvm::DIType* type,
                                                                std::uint64_t offset);

/// What the pointer at that offset in a variable of the type is declared to point to, or null.
const llvm::DIType* pointee_at(const llvm::DIType* type, std::uint64_t offset);

} // namespace ctlpool::pass
