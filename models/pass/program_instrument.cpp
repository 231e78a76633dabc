#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "engine/cached/abi/program_abi.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/tag_maps.hpp"
#include "pass/variables.hpp"
#include "pass/variadic_calls.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;
using llvm::AtomicOrdering;

constexpr int iterations_between_yields = 20'000;

// ---- Atomics

/// A future tells nobody what its relaxed operations read. So they may as well synchronise, which
/// spares the search the states that weak orders cost.
bool is_inside_a_future(const llvm::Instruction& instruction) {
  for (const llvm::DILocation* at = instruction.getDebugLoc();
       at != nullptr && is_library_file(at->getFilename()); at = at->getInlinedAt()) {
    if (at->getFilename().ends_with("/future") || at->getFilename().ends_with("/atomic_futex.h"))
      return true;
  }
  return false;
}

/// The library adds to a floating-point atomic in a loop, whose relaxed reads are only guesses.
bool is_inside_a_floating_sum(const llvm::Instruction& instruction) {
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at != nullptr;
       at = at->getInlinedAt()) {
    if (wraps_atomics(at->getFilename()) &&
        at->getScope()->getSubprogram()->getName().contains("_flt<"))
      return true;
  }
  return false;
}

/// Without a first guess, the loop has just the orders that its caller asked for.
void drop_guess(llvm::Instruction& instruction) {
  if (auto* const attempt = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
    return attempt->setFailureOrdering(
        llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(attempt->getSuccessOrdering()));
  instruction.replaceAllUsesWith(llvm::Constant::getNullValue(instruction.getType()));
  instruction.eraseFromParent();
}

/// A spurious failure is a load.
void allow_spurious_failure(llvm::AtomicCmpXchgInst& exchange) {
  Builder builder(&exchange);
  llvm::Value* const fails =
      emit(builder, "ctlpool_sched_fails_spuriously", {}, builder.getInt8Ty());
  llvm::Instruction* failure = nullptr;
  llvm::Instruction* attempt = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(builder.CreateIsNotNull(fails), &exchange, &failure,
                                      &attempt);
  builder.SetInsertPoint(&exchange);
  llvm::PHINode* const result = builder.CreatePHI(exchange.getType(), 2);
  exchange.replaceAllUsesWith(result);
  exchange.moveBefore(attempt);
  builder.SetInsertPoint(failure);
  llvm::LoadInst* const old = builder.CreateAlignedLoad(
      exchange.getCompareOperand()->getType(), exchange.getPointerOperand(), exchange.getAlign());
  old->setAtomic(exchange.getFailureOrdering());
  result->addIncoming(
      builder.CreateInsertValue(llvm::Constant::getNullValue(exchange.getType()), old, 0),
      failure->getParent());
  result->addIncoming(&exchange, attempt->getParent());
}

/// For the operations that the engine lacks: nand, min, max and those on floating point.
void lower_to_a_loop(llvm::AtomicRMWInst& update) {
  llvm::BasicBlock* const before = update.getParent();
  llvm::BasicBlock* const loop = llvm::SplitBlock(before, &update);
  llvm::BasicBlock* const after = llvm::SplitBlock(loop, update.getNextNode());
  loop->getTerminator()->eraseFromParent();
  Builder builder(&update);
  llvm::Type* const bits = builder.getIntNTy(update.getType()->getPrimitiveSizeInBits());
  llvm::PHINode* const guess = builder.CreatePHI(bits, 2);
  llvm::Value* const old = builder.CreateBitCast(guess, update.getType());
  llvm::Value* const wanted =
      llvm::buildAtomicRMWValue(update.getOperation(), builder, old, update.getValOperand());
  llvm::Value* const result = builder.CreateAtomicCmpXchg(
      update.getPointerOperand(), guess, builder.CreateBitCast(wanted, bits), update.getAlign(),
      update.getOrdering(),
      llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(update.getOrdering()));
  add_to_description(*llvm::cast<llvm::Instruction>(result), description_of(update));
  guess->addIncoming(llvm::Constant::getNullValue(bits), before);
  guess->addIncoming(builder.CreateExtractValue(result, 0), loop);
  builder.CreateCondBr(builder.CreateExtractValue(result, 1), after, loop);
  update.replaceAllUsesWith(old);
  update.eraseFromParent();
}

void prepare_atomic(llvm::Instruction& instruction) {
  Builder builder(&instruction);
  const llvm::StringRef author = author_of(instruction);
  if (is_inside_a_floating_sum(instruction)) return drop_guess(instruction);
  if (auto* const fence = llvm::dyn_cast<llvm::FenceInst>(&instruction)) {
    if (fence->getSyncScopeID() != llvm::SyncScope::SingleThread)
      emit(builder, "ctlpool_fence",
           {builder.getInt32(static_cast<std::uint32_t>(order_of(fence->getOrdering())))});
    fence->eraseFromParent();
  } else if (auto* const exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
    if (exchange->isWeak() && !is_library_file(author)) allow_spurious_failure(*exchange);
  } else if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    if (is_inside_a_future(*load)) load->setOrdering(AtomicOrdering::Acquire);
    // A worker's count of its tasks orders nothing, so it is dear, and most callers drop it.
    if (loads_anothers_task_count(load) && load->use_empty()) load->eraseFromParent();
  } else if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction)) {
    if (is_inside_a_future(*update)) update->setOrdering(AtomicOrdering::AcquireRelease);
    if (update->getOperation() == llvm::AtomicRMWInst::Nand ||
        update->getOperation() > llvm::AtomicRMWInst::Xor)
      lower_to_a_loop(*update);
  }
}

// ---- Calls and loops

/// A variadic function keeps its arguments where the fingerprint does not look, so its caller
/// keeps a copy.
void keep_variadic_arguments(llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee != nullptr && (callee->isDeclaration() || is_library_file(file_of(*callee)))) return;
  Builder at_entry(&call.getFunction()->getEntryBlock().front());
  for (llvm::Value* argument :
       llvm::drop_begin(call.args(), call.getFunctionType()->getNumParams())) {
    if (!llvm::isa<llvm::Constant>(argument))
      Builder(&call).CreateStore(argument, at_entry.CreateAlloca(argument->getType()));
  }
}

/// Unseen code counts as writing the object that it is a method of, and reading its references.
void report_references(llvm::CallBase& call) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  if (!name.starts_with("_Z")) return;
  Builder builder(&call);
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    const std::uint64_t size = size_behind(call, index);
    if (size == 0 || call.paramHasAttr(index, llvm::Attribute::StructRet)) continue;
    emit(builder, index == 0 && !name.starts_with("_ZNK") ? "ctlpool_write" : "ctlpool_read",
         {call.getArgOperand(index), builder.getInt64(size)});
  }
  if (reads_or_writes_a_stream(name)) emit(builder, "ctlpool_use_stream", {call.getArgOperand(0)});
}

/// A loop with no operation in it would never let another thread run. The count starts again at
/// each operation, so it does not depend on which of them the search merges into one step.
void make_loops_yield(llvm::Function& function) {
  Builder builder(function.getContext());
  llvm::Value* const fuel =
      function.getParent()->getOrInsertGlobal("ctlpool_fuel", builder.getInt32Ty());
  llvm::SmallVector<std::pair<const llvm::BasicBlock*, const llvm::BasicBlock*>> back_edges;
  llvm::FindFunctionBackedges(function, back_edges);
  llvm::SmallPtrSet<const llvm::BasicBlock*, 8> seen;
  for (const auto& [from, head] : back_edges) {
    if (!seen.insert(head).second) continue;
    llvm::Instruction* const first = &*const_cast<llvm::BasicBlock*>(head)->getFirstInsertionPt();
    builder.SetInsertPoint(first);
    llvm::Value* const left =
        builder.CreateSub(builder.CreateLoad(builder.getInt32Ty(), fuel), builder.getInt32(1));
    builder.CreateStore(left, fuel);
    builder.SetInsertPoint(
        llvm::SplitBlockAndInsertIfThen(builder.CreateIsNeg(left), first, false));
    emit(builder, "ctlpool_sched_yield", {});
  }
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    const llvm::StringRef name = call->getCalledOperand()->getName();
    if (name.starts_with("ctlpool_sched_") || name == "ctlpool_set_thread_value")
      Builder(call->getNextNode()).CreateStore(builder.getInt32(iterations_between_yields), fuel);
  }
}

/// The runtime calls the library's own X as real_X, if it has reported what that touches, or else
/// as unseen_X.
void reveal_library_names(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    llvm::StringRef name = function.getName();
    const bool is_reported = name.consume_front("real_");
    if (!function.isDeclaration() || (!is_reported && !name.consume_front("unseen_"))) continue;
    if (is_reported) function.addFnAttr(accesses_are_reported);
    function.setName("\1" + name.str()); // which no other declaration has, and is emitted as is
  }
}

} // namespace

void instrument_library_calls(llvm::Module& module) {
  reveal_library_names(module);
  for (llvm::Function& function : module) {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      if (calls_opaque_code(*call)) report_references(*call);
      else if (call->getFunctionType()->isVarArg()) keep_variadic_arguments(*call);
    }
    describe_variadic_calls(function);
  }
}

void instrument_program(llvm::Module& module) {
  instrument_library_calls(module);
  for (llvm::Function& function : module) {
    for (llvm::Instruction* instruction : all_of_kind<llvm::Instruction>(function)) {
      if (instruction->isAtomic()) prepare_atomic(*instruction);
    }
    // Exceptions go through the real unwinder, which leaves the stack as it is if none is caught.
    for (llvm::ResumeInst* resume : all_of_kind<llvm::ResumeInst>(function)) {
      Builder builder(resume);
      emit(builder, "ctlpool_before_exception_call", {});
    }
  }
  move_variables(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    normalise(function);
    hook_accesses(function);
    make_loops_yield(function);
  }
  record_frames(module);
  if (llvm::Function* const current = module.getFunction("_ZSt17current_exceptionv"))
    current->setName("ctlpool_current_exception");
}

} // namespace ctlpool::pass
