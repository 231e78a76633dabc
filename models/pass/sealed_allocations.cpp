// The seals of the objects that `new`, a container or make_shared makes.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/declarations.hpp"
#include "pass/new_expressions.hpp"
#include "pass/program.hpp"
#include "pass/sealer.hpp"
#include "pass/seals.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral seal_elements = "ctlpool_seal_elements";
constexpr llvm::StringLiteral seal_placed = "ctlpool_seal_placed";

/// The type of what this function of the library makes or destroys.
const llvm::DIType* element_handled_by(const llvm::Function& function) {
  const llvm::DITemplateParameterArray parameters = function.getSubprogram()->getTemplateParams();
  return parameters.empty() ? nullptr : parameters[0]->getType();
}

/// Of an optional or a variant. The value is the first argument of its class.
bool makes_a_held_value(const llvm::Function& function) {
  const llvm::StringRef name = plain_name_of(function);
  const llvm::StringRef symbol = function.getName();
  const bool is_of_an_optional =
      symbol.contains("_ZNSt22_Optional_payload_base") &&
      (name == "_M_construct" || (name == "_Storage" && symbol.contains("in_place_t")));
  return (is_of_an_optional || (name == "_Uninitialized" && symbol.contains("in_place_index_t"))) &&
         class_of(function) != nullptr && !class_of(function)->getTemplateParams().empty();
}

void seal_made_element(llvm::Instruction& place, llvm::Value* element, llvm::Value* size,
                       const Tags& bytes) {
  if (bytes.empty()) return;
  if (size == nullptr) size = llvm::IRBuilder<>(&place).getInt64(bytes.size());
  emit_tag_call(place, seal_elements, {element, size}, &bytes);
}

/// What an allocator, an algorithm, an optional or a variant makes.
void seal_in_the_library(llvm::Function& function, ConstBytes& const_bytes) {
  const llvm::StringRef name = plain_name_of(function);
  const bool is_of_the_traits = function.getName().contains("_ZNSt16allocator_traits") &&
                                function.arg_size() >= 2 &&
                                function.getArg(1)->getType()->isPointerTy();
  if (is_of_the_traits && name == "construct") {
    for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
      seal_made_element(*exit, function.getArg(1), nullptr,
                        const_bytes.as_parts(element_handled_by(function)));
  } else if (is_of_the_traits && name == "destroy") {
    if (const std::size_t size = const_bytes.as_parts(element_handled_by(function)).size();
        size != 0)
      clear_before(*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), function.getArg(1),
                   size, engine::cached::is_const_part);
  } else if (makes_a_held_value(function)) {
    const Tags bytes = const_bytes.as_parts(class_of(function)->getTemplateParams()[0]->getType());
    for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
      seal_made_element(*exit, function.getArg(0), nullptr, bytes);
  } else if (name == "__relocate_a_1") {
    for (llvm::MemMoveInst* move : all_of_kind<llvm::MemMoveInst>(function))
      seal_made_element(*move->getNextNode(), move->getRawDest(), move->getLength(),
                        const_bytes.as_parts(element_handled_by(function)));
  } else if (name.contains("_uninit_") || name == "__emplace") {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      const llvm::Function* const callee = call->getCalledFunction();
      if (callee == nullptr || plain_name_of(*callee) != "_Construct") continue;
      if (const Tags bytes = const_bytes.as_parts(element_handled_by(*callee)); !bytes.empty())
        seal_made_element(*place_after(*call), call->getArgOperand(0), nullptr, bytes);
    }
  } else if (name == "key" && function.getName().contains("_ZNKSt12_Node_handle")) {
    // The standard lets a program change the key of a node that it has taken out.
    const auto* const reference =
        llvm::cast<llvm::DIDerivedType>(function.getSubprogram()->getType()->getTypeArray()[0]);
    const std::size_t size = size_in_bytes(reference->getBaseType());
    for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
      clear_before(*exit, exit->getReturnValue(), size != 0 ? size : unknown_size,
                   engine::cached::is_const_part);
  }
}

} // namespace

void seal_allocated_objects(llvm::Module& module) {
  ConstBytes const_bytes;
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    if (is_library_file(file_of(function))) seal_in_the_library(function, const_bytes);
    for (const NewObject& made : new_objects_in(function)) {
      const Tags bytes = const_bytes.as_parts(made.type);
      if (bytes.empty()) continue;
      if (made.has_a_block_of_its_own) seal_before(*made.next, *made.address, bytes);
      else mark_bytes(*made.next, seal_placed, made.address, bytes.size(), &bytes);
    }
  }
  unseal_in_destructors(module, const_bytes);
}

} // namespace ctlpool::pass
