#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "pass/stages.hpp"

// A throw stores the exception in a global and returns. After each call that may throw, the caller
// looks there, and goes to its handler or returns in turn. The landing pads stay, for what library
// code throws; from the first of them on, such an exception travels the same way.
namespace ctlpool::pass {
namespace {

class ExceptionLowerer {
public:
  explicit ExceptionLowerer(llvm::Function& function)
      : function_(function), module_(*function.getParent()), builder_(function.getContext()),
        in_flight_(module_.getOrInsertGlobal("ctlpool_exception_in_flight", builder_.getPtrTy())) {}

  void run() {
    llvm::SmallVector<llvm::CallBase*> calls;
    llvm::SmallVector<llvm::ResumeInst*> resumes;
    for (llvm::Instruction& instruction : llvm::instructions(function_)) {
      if (auto* const resume = llvm::dyn_cast<llvm::ResumeInst>(&instruction))
        resumes.push_back(resume);
      auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && !call->doesNotThrow()) calls.push_back(call);
    }
    function_.removeFnAttr(llvm::Attribute::NoReturn);
    for (llvm::CallBase* call : calls) check_after(*call);
    for (llvm::ResumeInst* resume : resumes) {
      builder_.SetInsertPoint(resume);
      set_in_flight(builder_.CreateExtractValue(resume->getValue(), 0));
      builder_.CreateBr(way_out());
      resume->eraseFromParent();
    }
  }

private:
  void set_in_flight(llvm::Value* exception) {
    builder_.CreateStore(exception, in_flight_)->setNoSanitizeMetadata();
  }

  llvm::BasicBlock* new_block() {
    return llvm::BasicBlock::Create(module_.getContext(), "", &function_);
  }

  llvm::BasicBlock* way_out() {
    if (way_out_ != nullptr) return way_out_;
    way_out_ = new_block();
    llvm::Type* const type = function_.getReturnType();
    llvm::IRBuilder<>(way_out_).CreateRet(type->isVoidTy() ? nullptr
                                                           : llvm::Constant::getNullValue(type));
    return way_out_;
  }

  void check_after(llvm::CallBase& call) {
    const llvm::Function* const callee = call.getCalledFunction();
    if (callee != nullptr && callee->getName() == "__cxa_throw") {
      call.setCalledFunction(module_.getOrInsertFunction("ctlpool_throw", call.getFunctionType()));
    } else if (callee != nullptr && callee->isDeclaration() && call.doesNotReturn()) {
      return;
    }
    call.removeFnAttr(llvm::Attribute::NoReturn);
    if (call.getCalledFunction() != nullptr)
      call.getCalledFunction()->removeFnAttr(llvm::Attribute::NoReturn);

    auto* const invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
    llvm::BasicBlock* check = call.getParent();
    llvm::BasicBlock* next = nullptr;
    if (invoke != nullptr) {
      next = invoke->getNormalDest();
      check = new_block();
      next->replacePhiUsesWith(invoke->getParent(), check);
      invoke->setNormalDest(check);
    } else {
      next = check->splitBasicBlock(call.getNextNode());
      check->getTerminator()->eraseFromParent();
    }
    builder_.SetInsertPoint(check);
    builder_.SetCurrentDebugLocation(call.getDebugLoc());
    llvm::LoadInst* const exception = builder_.CreateLoad(builder_.getPtrTy(), in_flight_);
    exception->setNoSanitizeMetadata();
    llvm::BasicBlock* const thrown = invoke != nullptr ? new_block() : way_out();
    builder_.CreateCondBr(builder_.CreateIsNull(exception), next, thrown);
    if (invoke == nullptr) return;
    builder_.SetInsertPoint(thrown);
    dispatch(*invoke, exception);
  }

  /// Does the personality routine's work: finds the first clause that takes the exception.
  void dispatch(llvm::InvokeInst& invoke, llvm::Value* exception) {
    const llvm::LandingPadInst& pad = *invoke.getLandingPadInst();
    llvm::Type* const pointer = builder_.getPtrTy();
    for (unsigned index = 0; index < pad.getNumClauses(); ++index) {
      if (!pad.isCatch(index)) refuse(invoke, "a dynamic exception specification");
      llvm::Value* const type = pad.getClause(index);
      llvm::Value* const catches = builder_.CreateCall(
          hook(module_, "ctlpool_catches", builder_.getInt8Ty(), {pointer, pointer}),
          {exception, type});
      llvm::BasicBlock* const caught = new_block();
      llvm::BasicBlock* const missed = new_block();
      builder_.CreateCondBr(builder_.CreateIsNull(catches), missed, caught);
      builder_.SetInsertPoint(caught);
      land(invoke, exception,
           builder_.CreateIntrinsic(llvm::Intrinsic::eh_typeid_for, {pointer}, {type}));
      builder_.SetInsertPoint(missed);
    }
    if (pad.isCleanup()) land(invoke, exception, builder_.getInt32(0));
    else builder_.CreateBr(way_out());
  }

  /// Jumps to the code after the invoke's landing pad, with the values that the pad would give.
  void land(llvm::InvokeInst& invoke, llvm::Value* exception, llvm::Value* selector) {
    llvm::LandingPadInst* const pad = invoke.getLandingPadInst();
    const Handler& handler = handler_of(*pad);
    set_in_flight(llvm::Constant::getNullValue(builder_.getPtrTy()));
    llvm::Value* const pair = builder_.CreateInsertValue(
        builder_.CreateInsertValue(llvm::Constant::getNullValue(pad->getType()), exception, 0),
        selector, 1);
    for (const auto& [original, merged] : handler.values) {
      const auto* const phi = llvm::dyn_cast<llvm::PHINode>(original);
      merged->addIncoming(phi != nullptr ? phi->getIncomingValueForBlock(invoke.getParent()) : pair,
                          builder_.GetInsertBlock());
    }
    builder_.CreateBr(handler.body);
  }

  /// The code after a landing pad, in a block that a plain branch may enter.
  struct Handler {
    llvm::BasicBlock* body = nullptr;
    llvm::SmallVector<std::pair<llvm::Instruction*, llvm::PHINode*>> values;
  };

  const Handler& handler_of(llvm::LandingPadInst& pad) {
    Handler& handler = handlers_[&pad];
    if (handler.body != nullptr) return handler;
    llvm::BasicBlock* const block = pad.getParent();
    handler.body = block->splitBasicBlock(pad.getNextNode());
    for (llvm::Instruction& original : *block) {
      if (original.isTerminator()) break;
      llvm::PHINode* const merged =
          llvm::PHINode::Create(original.getType(), 2, "", handler.body->begin());
      original.replaceAllUsesWith(merged);
      merged->addIncoming(&original, block);
      handler.values.emplace_back(&original, merged);
    }
    return handler;
  }

  llvm::Function& function_;
  llvm::Module& module_;
  llvm::IRBuilder<> builder_;
  llvm::Value* in_flight_;
  llvm::BasicBlock* way_out_ = nullptr;
  llvm::DenseMap<const llvm::LandingPadInst*, Handler> handlers_;
};

} // namespace

void lower_exceptions(llvm::Function& function) { ExceptionLowerer(function).run(); }

} // namespace ctlpool::pass
