#pragma once

#include <optional>

#include <llvm/IR/Instructions.h>

// What the stages that mark members, rows and strings have in common: see members.hpp.
namespace ctlpool::pass {

inline constexpr std::int64_t has_a_fixed_size = -1;

struct Field {
  llvm::StructType* structure;
  unsigned index;

  [[nodiscard]] llvm::Type* type() const { return structure->getElementType(index); }
};

std::optional<Field> field_named_by(const llvm::Value* address);
llvm::Type* innermost_element_of(llvm::Type* type);

/// Whether the address is kept, passed on or counted from, rather than accessed on the spot.
bool is_used_as_a_pointer(const llvm::Use& use);
bool is_more_than_accessed(const llvm::Value& address);

/// It is 0 for an array that is too large to have bounds.
std::uint64_t extent_of_array(std::uint64_t size, bool is_of_bytes);
std::uint64_t extent_of_array(llvm::Type* array, const llvm::DataLayout& layout);

llvm::CallInst* emit_marker(llvm::Instruction& before, llvm::Value* address, llvm::Value* extent,
                            std::int64_t padding);
/// It does nothing if the extent has no bytes.
void pass_through_marker(llvm::Use& use, std::uint64_t extent,
                         std::int64_t padding = has_a_fixed_size);

} // namespace ctlpool::pass
