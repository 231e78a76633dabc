#include "pass/string_bounds.hpp"

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/member_markers.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using llvm::Value;

/// Empty unless the call is to a method of std::string.
llvm::StringRef string_method_called_by(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr ||
      !callee->getName().contains("St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE") ||
      !callee->getName().starts_with("model._ZN") || class_of(*callee) == nullptr ||
      !class_of(*callee)->getName().starts_with("basic_string<"))
    return "";
  return plain_name_of(*callee);
}

/// The characters of a short string lie within the string, and a long one has room to spare. So a
/// pointer to them gets the bounds of the characters and their final zero.
Value* with_bounds_of_characters(llvm::Instruction& next, Value* string, Value* pointer) {
  using namespace engine::cached;
  CheckBuilder builder(&next);
  Value* const first = builder.CreateLoad(builder.getPtrTy(), string);
  Value* const length = builder.CreateLoad( // it follows the pointer to the characters
      builder.getInt64Ty(), builder.CreateConstGEP1_64(builder.getPtrTy(), string, 1));
  Value* const is_short = builder.CreateICmpEQ(
      first, builder.CreateConstGEP1_64(builder.getInt8Ty(), string, offset_of_short_characters));
  Value* const flags = builder.CreateSelect(
      is_short, builder.getInt64(holds_bytes + of_a_string + of_a_short_string + 1),
      builder.getInt64(holds_bytes + of_a_string + 1));
  Value* const extent =
      builder.CreateSelect(builder.CreateICmpULT(length, builder.getInt64(member_size_mask)),
                           builder.CreateAdd(length, flags), builder.getInt64(0));
  Value* const index = builder.CreatePtrDiff(builder.getInt8Ty(), pointer, first);
  Value* const start = builder.CreatePtrAdd(pointer, builder.CreateNeg(index));
  return builder.CreatePtrAdd(emit_marker(next, start, extent, has_a_fixed_size), index);
}

} // namespace

/// An iterator comes back as a pointer, and a string_view as a length and a pointer.
void mark_characters(llvm::CallBase& call) {
  const llvm::StringRef method = string_method_called_by(call);
  const bool is_a_view = method == "operator basic_string_view";
  if (!is_a_view && !(is_more_than_accessed(call) &&
                      llvm::is_contained({"data", "c_str", "operator[]", "at", "front", "back",
                                          "begin", "cbegin", "end", "cend"},
                                         method)))
    return;
  const auto uses = llvm::to_vector(llvm::make_pointer_range(call.uses()));
  llvm::Instruction& next = *place_after(call);
  llvm::IRBuilder<> builder(&next);
  Value* marked = with_bounds_of_characters(
      next, call.getArgOperand(0), is_a_view ? builder.CreateExtractValue(&call, 1) : &call);
  if (is_a_view) marked = builder.CreateInsertValue(&call, marked, 1);
  for (llvm::Use* use : uses) use->set(marked);
}

} // namespace ctlpool::pass
