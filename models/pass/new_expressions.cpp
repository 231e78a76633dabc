#include "pass/new_expressions.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/anchors.hpp"
#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/scalar_types.hpp"

namespace ctlpool::pass {
namespace {

/// An allocation that may return null is tested, and the result is then a choice.
llvm::Instruction* storage_of(const Note& made) {
  auto* const choice = llvm::dyn_cast<llvm::PHINode>(made.address());
  return llvm::dyn_cast<llvm::Instruction>(choice != nullptr ? choice->getIncomingValue(0)
                                                             : made.address());
}

bool has_a_block_of_its_own(const Note& made) {
  if (!made.says(support::Storage::allocated)) return false;
  const llvm::Instruction* const storage = storage_of(made);
  // An array whose elements have a destructor comes after its length.
  return storage != nullptr &&
         calls_the_runtimes(llvm::isa<llvm::GetElementPtrInst>(storage) ? storage->getOperand(0)
                                                                        : storage,
                            "operator new");
}

Tags types_to_follow(const llvm::Module& module, const llvm::DIType* type) {
  Tags types = has_strict_aliasing(module) ? types_within(module, type) : Tags();
  return has_a_type(types) ? types : Tags();
}

/// The size is 0 for an array.
void mark_placement(llvm::Instruction& start, llvm::Value* storage, const llvm::DIType* type,
                    std::uint64_t size) {
  const llvm::Function& function = *start.getFunction();
  // A variant makes its whole union anew, of which the new alternative may be a small part.
  if (function.getName().contains("_Variadic_union")) return;
  if (size != 0 && is_the_programs_own(function)) erase_anchors_for_new(start, storage, size);
  if (size != 0 && data_size_of(type) == 0) // its byte may be a neighbour's
    return mark_bytes(start, begin_in_place, storage, 1);
  const Tags types = size != 0 ? types_to_follow(*start.getModule(), type) : Tags();
  mark_bytes(start, place_object, storage, size != 0 ? data_size_of(type) : unknown_size, &types);
}

void mark_allocation(const Note& made) {
  llvm::Instruction* const storage = storage_of(made);
  if (storage == nullptr) return;
  auto* const call = llvm::dyn_cast<llvm::CallBase>(storage);
  llvm::Instruction& start = call != nullptr ? *place_after(*call) : *storage->getNextNode();
  if (!has_a_block_of_its_own(made)) {
    const bool is_an_array = call == nullptr || call->getCalledFunction() == nullptr ||
                             plain_name_of(*call->getCalledFunction()).ends_with("[]");
    return mark_placement(start, storage, made.type, is_an_array ? 0 : size_in_bytes(made.type));
  }
  // The library's own objects are not worth it.
  const llvm::DICompositeType* const whole = as_a_class(made.type);
  if (whole != nullptr && !is_the_programs_own(whole->getFilename()) &&
      !is_the_programs_own(*start.getFunction()))
    return;
  if (const Tags types = types_to_follow(*start.getModule(), made.type); !types.empty())
    mark_bytes(start, fix_types, storage, unknown_size, &types);
}

} // namespace

bool calls_the_runtimes(const llvm::Value* value, llvm::StringRef name) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(value);
  const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && plain_name_of(*callee).starts_with(name) &&
         is_library_file(file_of(*callee));
}

llvm::SmallVector<NewObject> new_objects_in(llvm::Function& function) {
  llvm::SmallVector<NewObject> found;
  const bool is_own = is_the_programs_own(function);
  for (const Note& made : notes_in(function, NoteKind::made)) {
    if (const bool has_a_block = has_a_block_of_its_own(made); has_a_block || is_own)
      found.push_back({made.type, made.address(), made.place, has_a_block});
  }
  if (!is_own) return found;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    const llvm::Function* const callee = call->getCalledFunction();
    if (callee != nullptr && plain_name_of(*callee) == "construct_at" &&
        is_library_file(file_of(*callee)))
      found.push_back({callee->getSubprogram()->getTemplateParams()[0]->getType(),
                       call->getArgOperand(0), place_after(*call), false});
  }
  return found;
}

void mark_new_expressions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(function)) {
      if (call->getIntrinsicID() == llvm::Intrinsic::coro_begin) // its frame may come from a pool
        mark_bytes(*call, begin_in_place, call->getArgOperand(1), unknown_size);
    }
    for (const Note& placed : notes_in(function, NoteKind::placed))
      mark_placement(*placed.place, placed.address(), placed.type, placed.detail);
    for (const Note& made : notes_in(function, NoteKind::made)) {
      if (made.says(support::Storage::allocated)) mark_allocation(made);
    }
    // An initialiser need not write every member, nor say whose member it writes.
    for (const NewObject& object : new_objects_in(function)) {
      const Tags types =
          object.has_a_block_of_its_own ? Tags() : types_to_follow(module, object.type);
      if (!types.empty())
        mark_bytes(*object.next, declare_types, object.address, data_size_of(object.type), &types);
    }
  }
}

} // namespace ctlpool::pass
