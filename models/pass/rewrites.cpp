#include "pass/rewrites.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/objects.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;
using engine::cached::word_size;

/// The last read of the address before the end of the block, if nothing that could change it or
/// order it comes in between.
llvm::LoadInst* latest_read(llvm::BasicBlock* block, const llvm::Value* address,
                            const llvm::Type* type) {
  for (int looked_at = 0; block != nullptr && looked_at < 2; ++looked_at) {
    for (llvm::Instruction& earlier : llvm::reverse(*block)) {
      auto* const load = llvm::dyn_cast<llvm::LoadInst>(&earlier);
      if (earlier.isAtomic() || (load == nullptr && earlier.mayWriteToMemory())) return nullptr;
      if (load != nullptr && load->getPointerOperand() == address && load->getType() == type)
        return load;
    }
    block = block->getSinglePredecessor();
  }
  return nullptr;
}

llvm::Intrinsic::ID extremum_for(llvm::CmpInst::Predicate picks_left) {
  const bool is_larger = llvm::ICmpInst::isGT(picks_left) || llvm::ICmpInst::isGE(picks_left);
  if (llvm::CmpInst::isSigned(picks_left))
    return is_larger ? llvm::Intrinsic::smax : llvm::Intrinsic::smin;
  return is_larger ? llvm::Intrinsic::umax : llvm::Intrinsic::umin;
}

/// A branch that only picks the larger or the smaller of two numbers is arithmetic. So a statistic
/// that keeps a maximum can be seen to steer nothing.
void fold_extremum(llvm::PHINode& value) {
  llvm::BasicBlock* if_true = nullptr;
  llvm::BasicBlock* if_false = nullptr;
  llvm::BranchInst* const branch = llvm::GetIfCondition(value.getParent(), if_true, if_false);
  auto* const test =
      branch != nullptr ? llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition()) : nullptr;
  if (test == nullptr || test->isEquality() || !value.getType()->isIntegerTy()) return;
  llvm::Value* const left = value.getIncomingValueForBlock(if_true);
  llvm::Value* const right = value.getIncomingValueForBlock(if_false);
  const bool is_in_order = test->getOperand(0) == left && test->getOperand(1) == right;
  if (!is_in_order && (test->getOperand(0) != right || test->getOperand(1) != left)) return;
  value.replaceAllUsesWith(Builder(branch).CreateBinaryIntrinsic(
      extremum_for(is_in_order ? test->getPredicate() : test->getSwappedPredicate()), left, right));
  value.eraseFromParent();
}

/// A pointer among the bytes must stay one value, or the search would not know it for one.
bool keeps_words_whole(const llvm::MemIntrinsic& fill, std::uint64_t size) {
  const auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&fill);
  return size < word_size || copy == nullptr ||
         std::min(copy->getDestAlign().valueOrOne(), copy->getSourceAlign().valueOrOne()) >=
             word_size;
}

void split(llvm::MemIntrinsic& fill, std::uint64_t size) {
  Builder builder(&fill);
  const auto at = [&](llvm::Value* start, std::uint64_t offset) {
    return offset == 0 ? start : builder.CreateConstGEP1_64(builder.getInt8Ty(), start, offset);
  };
  const llvm::Align alignment(size < word_size ? 1 : word_size);
  for (std::uint64_t done = 0; done < size; done += word_size) {
    llvm::Type* const type = builder.getIntNTy(8 * std::min<std::uint64_t>(size - done, word_size));
    llvm::Value* const word =
        builder.CreateAlignedLoad(type, at(fill.getArgOperand(1), done), alignment);
    builder.CreateAlignedStore(word, at(fill.getRawDest(), done), alignment);
  }
  fill.eraseFromParent();
}

void pass_a_copy(llvm::CallInst& call, bool is_read, bool is_written) {
  Builder builder(&call.getFunction()->getEntryBlock().front());
  llvm::AllocaInst* const copy = builder.CreateAlloca(builder.getPtrTy());
  keep_on_the_stack(*copy);
  llvm::Value* const original = call.getArgOperand(0);
  builder.SetInsertPoint(&call);
  builder.CreateLifetimeStart(copy);
  if (is_read) builder.CreateStore(builder.CreateLoad(builder.getPtrTy(), original), copy);
  call.setArgOperand(0, copy);
  builder.SetInsertPoint(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  if (is_written) builder.CreateStore(builder.CreateLoad(builder.getPtrTy(), copy), original);
  builder.CreateLifetimeEnd(copy);
}

} // namespace

void pass_copies_of_exception_pointers(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
      if (!calls_opaque_code(*call)) continue;
      const llvm::StringRef name = call->getCalledOperand()->getName();
      if (name == "_ZSt17current_exceptionv") pass_a_copy(*call, false, true);
      else if (name.ends_with("13exception_ptr9_M_addrefEv")) pass_a_copy(*call, true, false);
      else if (name.ends_with("13exception_ptr10_M_releaseEv")) pass_a_copy(*call, true, true);
    }
  }
}

void read_before_choosing(llvm::PHINode& address) {
  auto* const load =
      address.hasOneUse() ? llvm::dyn_cast<llvm::LoadInst>(address.user_back()) : nullptr;
  if (load == nullptr || load->isAtomic() || load != address.getParent()->getFirstNonPHI() ||
      llvm::none_of(address.incoming_values(), llvm::IsaPred<llvm::AllocaInst>))
    return;
  const auto read_before = [&](llvm::BasicBlock* block) {
    return latest_read(block, address.getIncomingValueForBlock(block), load->getType());
  };
  if (!llvm::all_of(address.blocks(), [&](llvm::BasicBlock* block) {
        return block->getSingleSuccessor() != nullptr || read_before(block) != nullptr;
      }))
    return;
  llvm::PHINode* const value = Builder(&address).CreatePHI(load->getType(), 2);
  for (llvm::BasicBlock* block : address.blocks()) {
    llvm::Instruction* early = read_before(block);
    if (early == nullptr) {
      early = load->clone();
      early->setOperand(0, address.getIncomingValueForBlock(block));
      early->insertBefore(block->getTerminator());
    }
    value->addIncoming(early, block);
  }
  load->replaceAllUsesWith(value);
  load->eraseFromParent();
  address.eraseFromParent();
  fold_extremum(*value);
}

bool split_copies_of(llvm::AllocaInst& local) {
  constexpr std::uint64_t largest_split = 8 * word_size;
  const std::uint64_t size = *local.getAllocationSize(local.getDataLayout());
  llvm::SmallVector<llvm::MemIntrinsic*> copies;
  for (llvm::User* user : local.users()) {
    if (llvm::isa<llvm::LifetimeIntrinsic, llvm::MemSetInst, llvm::LoadInst, llvm::StoreInst,
                  llvm::GetElementPtrInst>(user))
      continue;
    auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(user);
    if (copy == nullptr || size > largest_split || !keeps_words_whole(*copy, size) ||
        llvm::cast<llvm::ConstantInt>(copy->getLength())->getZExtValue() != size)
      return false;
    copies.push_back(copy);
  }
  for (llvm::MemIntrinsic* copy : copies) split(*copy, size);
  return !copies.empty();
}

} // namespace ctlpool::pass
