#include "pass/lifetimes.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// LLVM itself has to place the promise and the result of the call.
bool is_placed_by_llvm(llvm::AllocaInst& local) {
  return local.hasMetadata(llvm::LLVMContext::MD_coro_outside_frame) ||
         llvm::any_of(all_of_kind<llvm::IntrinsicInst>(*local.getFunction()),
                      [&](const llvm::IntrinsicInst* call) {
                        return call->getIntrinsicID() == llvm::Intrinsic::coro_id &&
                               call->getArgOperand(1)->stripPointerCasts() == &local;
                      });
}

void move_out_of_the_frame(llvm::AllocaInst& local) {
  llvm::IRBuilder<> builder(&local);
  llvm::AllocaInst* const block = builder.CreateAlloca(builder.getPtrTy());
  for (llvm::Use& use : llvm::make_early_inc_range(local.uses())) {
    auto* const marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(use.getUser());
    builder.SetInsertPoint(place_of(use));
    if (marker == nullptr) {
      use.set(builder.CreateLoad(builder.getPtrTy(), block));
      continue;
    }
    if (marker->getIntrinsicID() == llvm::Intrinsic::lifetime_end)
      emit(builder, "ctlpool_end_local", {builder.CreateLoad(builder.getPtrTy(), block)});
    else
      builder.CreateStore(emit(builder, "ctlpool_begin_coroutine_local",
                               {builder.getInt64(*local.getAllocationSize(local.getDataLayout())),
                                builder.getInt64(local.getAlign().value())},
                               builder.getPtrTy()),
                          block);
    marker->eraseFromParent();
  }
  local.eraseFromParent();
}

/// This leaves out the padding at the end, where a neighbour may lie. An empty class has one byte,
/// which is not its own either.
std::uint64_t bytes_destroyed_by(const llvm::Function& destructor) {
  const llvm::AttributeSet self = destructor.getAttributes().getParamAttrs(0);
  const std::uint64_t size =
      std::max(self.getDereferenceableBytes(), self.getDereferenceableOrNullBytes());
  return size > 1 ? size : 0;
}

/// For a function of the library that destroys an object of its last template argument. The debug
/// information may only declare a class, but then that has a destructor.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the library's forwarding
std::uint64_t bytes_of_an_element(llvm::Function& function, llvm::DITemplateParameterArray types) {
  const llvm::DIType* type = types.empty() ? nullptr : types[types.size() - 1]->getType();
  while (type != nullptr && type->getSizeInBits() == 0 && llvm::isa<llvm::DIDerivedType>(type))
    type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  if (type != nullptr && type->getSizeInBits() != 0) return type->getSizeInBits() / CHAR_BIT;
  for (const llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    llvm::Function* const callee = call->getCalledFunction();
    if (calls_a_destructor(*call)) return bytes_destroyed_by(*callee);
    if (callee != nullptr && plain_name_of(*callee).starts_with("destroy"))
      return bytes_of_an_element(*callee, {});
  }
  return 0;
}

void end_at_each_return(llvm::Function& function, llvm::Value* object, std::uint64_t size) {
  if (size == 0) return;
  for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function)) {
    CheckBuilder builder(exit);
    builder.check(end_object, {object, builder.getInt64(size)});
  }
}

/// Nothing is ever made again where the object of a make_shared was.
void end_shared_object(llvm::Function& dispose) {
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(dispose)) {
    const llvm::Function* const callee = call->getCalledFunction();
    if (callee != nullptr && plain_name_of(*callee) == "destroy")
      CheckBuilder(call->getNextNode())
          .check("ctlpool_end_shared_object", {call->getArgOperand(1)});
  }
}

/// Containers, optional and variant also end objects that have no destructor.
void mark_end_in_the_library(llvm::Function& function) {
  const llvm::StringRef name = plain_name_of(function);
  const llvm::StringRef symbol = function.getName();
  const llvm::DISubprogram& source = *function.getSubprogram();
  if ((name == "destroy" && symbol.contains("_ZNSt16allocator_traits")) ||
      (name == "_Destroy" && function.arg_size() == 1)) {
    end_at_each_return(function, function.getArg(function.arg_size() - 1),
                       bytes_of_an_element(function, source.getTemplateParams()));
  } else if (name == "_M_destroy" && symbol.contains("_ZNSt22_Optional_payload_base")) {
    const auto* const payload = llvm::cast<llvm::DICompositeType>(source.getScope());
    end_at_each_return(function, function.getArg(0),
                       bytes_of_an_element(function, payload->getTemplateParams()));
  } else if (name == "_M_dispose" && symbol.contains("_ZNSt23_Sp_counted_ptr_inplace") &&
             symbol.contains("SaIvE")) { // which is std::allocator<void>
    end_shared_object(function);
  }
}

} // namespace

void move_coroutine_locals(llvm::Function& function) {
  if (!function.isPresplitCoroutine()) return;
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (local->isStaticAlloca() && !llvm::isAllocaPromotable(local) && !is_placed_by_llvm(*local) &&
        !markers_of(*local, llvm::Intrinsic::lifetime_start).empty())
      move_out_of_the_frame(*local);
  }
}

void mark_end_of_object(llvm::Function& function) {
  if (function.isDeclaration() || function.getSubprogram() == nullptr) return;
  if (is_library_file(file_of(function))) mark_end_in_the_library(function);
  else if (is_a_destructor(function))
    end_at_each_return(function, function.getArg(0), bytes_destroyed_by(function));
}

} // namespace ctlpool::pass
