#pragma once

#include <vector>

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

#include "engine/cached/abi/tag_abi.hpp"

// What the stages that give the bytes of objects their tags have in common: see
// engine/cached/abi/tag_abi.hpp.
namespace ctlpool::pass {

using engine::cached::Tag;
/// One for each byte of a type.
using Tags = std::vector<Tag>;

// Each of these markers takes an address and a size first.
inline constexpr llvm::StringLiteral declare_types = "ctlpool_declare_types";
inline constexpr llvm::StringLiteral fix_types = "ctlpool_fix_types";
inline constexpr llvm::StringLiteral fix_elements = "ctlpool_fix_elements";
inline constexpr llvm::StringLiteral check_types = "ctlpool_check_types";
inline constexpr llvm::StringLiteral copy_types = "ctlpool_copy_types";
inline constexpr llvm::StringLiteral clear_tags = "ctlpool_clear_tags";
inline constexpr llvm::StringLiteral begin_in_place = "ctlpool_begin_in_place";
inline constexpr llvm::StringLiteral place_object = "ctlpool_place_object";
inline constexpr llvm::StringLiteral end_in_place = "ctlpool_end_in_place";
inline constexpr llvm::StringLiteral check_object = "ctlpool_check_object";
inline constexpr llvm::StringLiteral check_class = "ctlpool_check_class";

/// The engine cuts it down to the rest of the block.
inline constexpr std::uint64_t unknown_size = UINT32_MAX;

bool is_a_call_of(const llvm::Value* value, llvm::StringRef name);
bool is_a_tag_marker(const llvm::Value* value);

/// Emits a call that keeps no pointer, and has no say in what is inlined. A map comes last.
void emit_tag_call(llvm::Instruction& before, llvm::StringRef name,
                   llvm::ArrayRef<llvm::Value*> arguments, const Tags* map = nullptr);
void mark_bytes(llvm::Instruction& before, llvm::StringRef marker, llvm::Value* address,
                std::uint64_t size, const Tags* map = nullptr);
void clear_before(llvm::Instruction& place, llvm::Value* address, llvm::Value* size, Tag flags);
void clear_before(llvm::Instruction& place, llvm::Value* address, std::uint64_t size, Tag flags);
/// That of a call whose last arguments are a map.
llvm::ArrayRef<Tag> map_in(const llvm::Instruction& marker);

/// The type of an access, with its flags. It is 0 for many.
std::uint32_t description_of(const llvm::Instruction& access);
/// The same once all is inlined, which shows the atomic operations that are not the program's own.
std::uint32_t description_to_check(const llvm::Instruction& access);
void add_to_description(llvm::Instruction& access, std::uint32_t bits);
bool is_a_write_for_the_program(const llvm::Value& code);

/// Whether the engine might find fault with these accesses and markers, which are all that one
/// local variable has. If not, it can do without its tags.
bool needs_its_tags(llvm::AllocaInst& local, llvm::ArrayRef<llvm::Instruction*> accesses);

} // namespace ctlpool::pass
