#include "pass/bounded_spins.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

#include "pass/program.hpp"
#include "pass/seals.hpp"
#include "pass/stages.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

/// What code does to memory. Later kinds include the earlier.
enum class Conduct : std::uint8_t { idles, reads, polls, acts };

Conduct conduct_of(const llvm::Instruction& instruction, int depth = 0) {
  constexpr int deepest_call = 4;
  if (instruction.isAtomic()) return Conduct::polls;
  if (llvm::isa<llvm::LoadInst>(instruction)) return Conduct::reads;
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr) return instruction.mayWriteToMemory() ? Conduct::acts : Conduct::idles;
  if (call->isInlineAsm() || call->getIntrinsicID() == llvm::Intrinsic::x86_sse2_pause)
    return Conduct::idles; // any assembly but a pause is refused
  const llvm::Function* const callee = call->getCalledFunction();
  if (callee == nullptr || depth == deepest_call) return Conduct::acts;
  if (callee->isDeclaration()) {
    if (callee->isIntrinsic() && !call->mayWriteToMemory()) return Conduct::reads;
    const bool only_checks = call->doesNotReturn() || is_a_seal(call) || is_a_tag_marker(call) ||
                             callee->getName().starts_with("ctlpool_check_");
    return only_checks ? Conduct::reads : Conduct::acts;
  }
  Conduct conduct = Conduct::idles;
  for (const llvm::Instruction& inner : llvm::instructions(*callee)) {
    if (conduct != Conduct::acts) conduct = std::max(conduct, conduct_of(inner, depth + 1));
  }
  return conduct;
}

Conduct conduct_of(llvm::ArrayRef<llvm::BasicBlock*> blocks) {
  Conduct conduct = Conduct::idles;
  for (const llvm::BasicBlock* block : blocks) {
    for (const llvm::Instruction& instruction : *block) {
      if (conduct != Conduct::acts) conduct = std::max(conduct, conduct_of(instruction));
    }
  }
  return conduct;
}

/// Whether the branch only picks a way to pause.
bool only_backs_off(const llvm::BranchInst& branch) {
  const auto end_of = [&](unsigned side) {
    llvm::BasicBlock* const block = branch.getSuccessor(side);
    const bool is_a_pause = block->getSinglePredecessor() != nullptr &&
                            block->getSingleSuccessor() != nullptr &&
                            conduct_of(block) == Conduct::idles;
    return is_a_pause ? block->getSingleSuccessor() : block;
  };
  return end_of(0) == end_of(1) && end_of(0)->phis().empty();
}

/// A loop whose only state is a count, on which nothing depends but the loop's end.
class CountedLoop {
public:
  CountedLoop(llvm::Loop& loop, const llvm::DominatorTree& dominators)
      : loop_(loop), dominators_(dominators) {}

  bool is_recognised() {
    for (llvm::PHINode& phi : loop_.getHeader()->phis()) {
      if (llvm::none_of(phi.users(), [&](llvm::User* user) { return is_inside(user); })) continue;
      if (count_ != nullptr) return false;
      count_ = &phi;
    }
    return count_ != nullptr && find_step() && only_decides_the_end(*count_) && end_ != nullptr;
  }

  void shorten() {
    llvm::BasicBlock* const header = loop_.getHeader();
    llvm::IRBuilder<> builder(&header->front());
    llvm::PHINode* const gives_up = builder.CreatePHI(builder.getInt1Ty(), 2);
    gives_up->addIncoming(builder.getFalse(), loop_.getLoopPreheader());
    builder.SetInsertPoint(&*header->getFirstInsertionPt());
    emit(builder, "ctlpool_begin_round", {});
    builder.SetInsertPoint(loop_.getLoopLatch()->getTerminator());
    builder.SetCurrentDebugLocation(end_->getDebugLoc());
    gives_up->addIncoming(builder.CreateIsNotNull(emit(builder, "ctlpool_sched_round_repeats", {},
                                                       builder.getInt8Ty())),
                          loop_.getLoopLatch());
    builder.SetInsertPoint(end_);
    end_->setCondition(is_inside(&end_->getSuccessor(0)->front())
                           ? builder.CreateAnd(end_->getCondition(), builder.CreateNot(gives_up))
                           : builder.CreateOr(end_->getCondition(), gives_up));
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop_.getUniqueExitBlocks(exits);
    for (llvm::BasicBlock* exit : exits) {
      builder.SetInsertPoint(&*exit->getFirstInsertionPt());
      emit(builder, "ctlpool_end_rounds", {});
    }
  }

private:
  [[nodiscard]] bool is_inside(const llvm::Value* value) const {
    return !loop_.isLoopInvariant(value);
  }

  bool find_step() {
    using namespace llvm::PatternMatch; // NOLINT(google-build-using-namespace): a little language
    next_ = count_->getIncomingValueForBlock(loop_.getLoopLatch());
    rises_ = match(next_, m_Add(m_Specific(count_), m_One()));
    return count_->getType()->isIntegerTy() && count_->getType()->getIntegerBitWidth() >= 32 &&
           (rises_ || match(next_, m_Add(m_Specific(count_), m_AllOnes())) ||
            match(next_, m_Sub(m_Specific(count_), m_One())));
  }

  [[nodiscard]] bool is_the_count(const llvm::Value* value) const {
    if (llvm::isa<llvm::ZExtInst, llvm::SExtInst>(value))
      value = llvm::cast<llvm::Instruction>(value)->getOperand(0);
    return value == count_ || value == next_;
  }

  /// Whether the count is sure to reach what the branch leaves the loop at.
  [[nodiscard]] bool comes_to_an_end(const llvm::BranchInst& branch) const {
    const auto* const test = llvm::dyn_cast<llvm::ICmpInst>(branch.getCondition());
    if (test == nullptr || !dominators_.dominates(branch.getParent(), loop_.getLoopLatch()))
      return false;
    llvm::CmpInst::Predicate goes_on =
        loop_.contains(branch.getSuccessor(0)) ? test->getPredicate() : test->getInversePredicate();
    const unsigned side = is_the_count(test->getOperand(0)) ? 0 : 1;
    if (side == 1) goes_on = llvm::CmpInst::getSwappedPredicate(goes_on);
    const llvm::Value* const bound = test->getOperand(1 - side);
    if (!is_the_count(test->getOperand(side)) || is_the_count(bound)) return false;
    if (const auto* const constant = llvm::dyn_cast<llvm::ConstantInt>(bound)) {
      const auto staying = llvm::ConstantRange::makeExactICmpRegion(goes_on, constant->getValue());
      if (staying.isFullSet()) return false;
      goes_on = llvm::CmpInst::getStrictPredicate(goes_on);
    }
    return goes_on == llvm::CmpInst::ICMP_NE ||
           (llvm::CmpInst::isStrictPredicate(goes_on) &&
            (rises_ ? llvm::ICmpInst::isLT(goes_on) : llvm::ICmpInst::isGT(goes_on)));
  }

  bool may_take_the_count(llvm::Instruction& user) {
    if (&user == count_) return true;
    if (!is_inside(&user)) return false;
    if (auto* const branch = llvm::dyn_cast<llvm::BranchInst>(&user)) {
      if (!loop_.isLoopExiting(branch->getParent())) return only_backs_off(*branch);
      return std::exchange(end_, branch) == nullptr && comes_to_an_end(*branch);
    }
    if (user.getNextNode() == next_ && llvm::isa<llvm::CallInst>(user) && user.use_empty() &&
        llvm::cast<llvm::CallInst>(user).getCalledOperand()->getName() == "ctlpool_check_overflow")
      return true; // the check of the step itself
    return (&user == next_ || llvm::isa<llvm::ICmpInst, llvm::ZExtInst, llvm::SExtInst>(user) ||
            user.isBitwiseLogicOp() || user.getOpcode() == llvm::Instruction::URem ||
            user.getOpcode() == llvm::Instruction::SRem) &&
           only_decides_the_end(user);
  }

  bool only_decides_the_end(llvm::Instruction& value) {
    return llvm::all_of(value.users(), [this](llvm::User* user) {
      return may_take_the_count(*llvm::cast<llvm::Instruction>(user));
    });
  }

  llvm::Loop& loop_;
  const llvm::DominatorTree& dominators_;
  llvm::PHINode* count_ = nullptr;
  llvm::Value* next_ = nullptr;
  bool rises_ = false;
  llvm::BranchInst* end_ = nullptr;
};

} // namespace

void shorten_bounded_spins(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    llvm::DominatorTree dominators(function);
    llvm::LoopInfo loops(dominators);
    for (llvm::Loop* loop : loops.getLoopsInPreorder()) {
      if (loop->getHeader()->phis().empty() || conduct_of(loop->getBlocks()) != Conduct::polls)
        continue;
      llvm::simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
      CountedLoop counted(*loop, dominators);
      if (loop->isLoopSimplifyForm() && counted.is_recognised()) counted.shorten();
    }
  }
}

} // namespace ctlpool::pass
