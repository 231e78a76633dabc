#include "pass/initial_bounds.hpp"

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/declarations.hpp"
#include "pass/member_markers.hpp"
#include "pass/notes.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using support::PartKind;

llvm::SmallVector<llvm::StringRef> bounds_tags_of(const llvm::GlobalVariable& variable) {
  const llvm::DIGlobalVariable* const source = declaration_of(variable);
  return tags_among(source != nullptr ? source->getAnnotations() : nullptr, support::bounds_tag);
}

std::uint64_t take_number(llvm::StringRef& text) {
  std::uint64_t number = 0;
  text = text.ltrim();
  text.consumeInteger(10, number);
  return number;
}

std::uint64_t extent_of_part(std::uint64_t size, PartKind kind) {
  const std::uint64_t extent =
      extent_of_array(size, kind == PartKind::array_of_bytes || kind == PartKind::row_of_bytes);
  if (extent == 0 || kind == PartKind::array || kind == PartKind::array_of_bytes) return extent;
  return extent |
         (kind == PartKind::scalar ? engine::cached::bytes_may_pass : engine::cached::of_a_row);
}

} // namespace

bool has_pointers_with_bounds(const llvm::GlobalVariable& variable) {
  return !bounds_tags_of(variable).empty();
}

void move_pointers_out_of_constants(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (has_pointers_with_bounds(variable)) variable.setConstant(false);
  }
}

void give_initial_bounds(const llvm::GlobalVariable& variable, llvm::Value* address,
                         llvm::IRBuilder<>& builder) {
  for (llvm::StringRef tag : bounds_tags_of(variable)) {
    llvm::Value* const place =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), address, take_number(tag));
    llvm::LoadInst* const pointer = builder.CreateLoad(builder.getPtrTy(), place);
    pointer->setNoSanitizeMetadata();
    llvm::Value* const start =
        builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, -take_number(tag));
    const std::uint64_t size = take_number(tag);
    emit(builder, "ctlpool_store_member",
         {place, start,
          builder.getInt64(extent_of_part(size, static_cast<PartKind>(take_number(tag))))});
  }
}

} // namespace ctlpool::pass
