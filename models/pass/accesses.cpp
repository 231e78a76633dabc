#include <array>
#include <cstring>
#include <optional>

#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "engine/cached/abi/abi.hpp"
#include "pass/authors.hpp"
#include "pass/definedness.hpp"
#include "pass/objects.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::AtomicAccess;
using engine::cached::AtomicKind;

std::optional<AtomicKind> kind_of(llvm::AtomicRMWInst::BinOp operation) {
  switch (operation) {
  case llvm::AtomicRMWInst::Xchg: return AtomicKind::exchange;
  case llvm::AtomicRMWInst::Add:
  case llvm::AtomicRMWInst::Sub: return AtomicKind::add;
  case llvm::AtomicRMWInst::And: return AtomicKind::bit_and;
  case llvm::AtomicRMWInst::Or: return AtomicKind::bit_or;
  case llvm::AtomicRMWInst::Xor: return AtomicKind::bit_xor;
  default: return std::nullopt;
  }
}

llvm::LoadInst* as_single_use_load(llvm::Value* value) {
  auto* const load = llvm::dyn_cast<llvm::LoadInst>(value);
  return load != nullptr && load->hasOneUse() ? load : nullptr;
}

/// These write only to exceptions and their messages, apart from destructors in the module.
bool handles_exceptions(const llvm::CallBase& call) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  return name == "__cxa_allocate_exception" || name == "__cxa_begin_catch" ||
         name == "__cxa_end_catch";
}

class AccessHooker {
public:
  explicit AccessHooker(llvm::Function& function)
      : function_(function), module_(*function.getParent()), builder_(function.getContext()),
        dominators_(function) {}

  void run() {
    llvm::SmallVector<llvm::Instruction*> original;
    for (llvm::Instruction& instruction : llvm::instructions(function_)) {
      if (instruction.hasMetadata(llvm::LLVMContext::MD_nosanitize)) continue;
      original.push_back(&instruction);
      if (auto* const object = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
          object != nullptr && !llvm::PointerMayBeCaptured(object, true, true))
        unshared_.insert(object);
      if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
        find_accumulation(*store);
      if (llvm::isa<llvm::LoadInst>(instruction) && !instruction.isAtomic() &&
          instruction.use_empty())
        dropped_.insert(&instruction);
    }
    for (llvm::Instruction* instruction : original) {
      builder_.SetInsertPoint(instruction);
      if (instruction->isAtomic()) lower_atomic(*instruction);
      else hook_plain(*instruction);
    }
  }

private:
  /// A thread that stopped there would hold the counter's value in its state.
  static bool may_stop_between(const llvm::LoadInst& load, const llvm::StoreInst& store) {
    for (const llvm::Instruction* step = &store; step != &load;) {
      const llvm::BasicBlock* const before = step->getParent()->getSinglePredecessor();
      if (step->getPrevNode() == nullptr && before == nullptr) return true;
      step = step->getPrevNode() != nullptr ? step->getPrevNode() : &before->back();
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(step);
      if (step->isAtomic()) return true;
      if (call == nullptr || llvm::isa<llvm::IntrinsicInst>(call)) continue;
      const llvm::StringRef name = call->getCalledOperand()->getName();
      if (!name.starts_with("ctlpool_") || name.starts_with("ctlpool_sched_")) return true;
    }
    return false;
  }

  /// Recognises `*p = *p + x` and its like, where neither operand is used for anything else. Such
  /// code cannot steer the program, so a counter that only it touches is left out of the state.
  void find_accumulation(llvm::StoreInst& store) {
    auto* const result = llvm::dyn_cast<llvm::Instruction>(store.getValueOperand());
    if (store.isAtomic() || result == nullptr || !result->hasOneUse() ||
        !result->getType()->isIntegerTy())
      return;
    if (result->getOpcode() != llvm::Instruction::Add && !llvm::isa<llvm::MinMaxIntrinsic>(result))
      return;
    llvm::Value* const target = store.getPointerOperand();
    for (const unsigned side : {0U, 1U}) {
      llvm::LoadInst* const old = as_single_use_load(result->getOperand(side));
      if (old == nullptr || old->isAtomic() || old->getPointerOperand() != target ||
          may_stop_between(*old, store))
        continue;
      accumulations_.insert(&store);
      feeds_[old] = nullptr;
      llvm::LoadInst* const input = as_single_use_load(result->getOperand(1 - side));
      if (input != nullptr && make_available(target, *input)) feeds_[input] = target;
      return;
    }
  }

  bool make_available(llvm::Value* address, llvm::Instruction& user) {
    if (dominators_.dominates(address, &user)) return true;
    auto* const field = llvm::dyn_cast<llvm::GetElementPtrInst>(address);
    if (field == nullptr || field->getParent() != user.getParent() ||
        !field->hasAllConstantIndices() ||
        !dominators_.dominates(field->getPointerOperand(), &user))
      return false;
    field->moveBefore(&user);
    return true;
  }

  /// Whether the program learns nothing from this load; null if it always may.
  llvm::Value* whether_unused(llvm::Instruction& load) {
    if (dropped_.contains(&load)) return builder_.getInt8(1);
    const auto feed = feeds_.find(&load);
    if (feed == feeds_.end()) return nullptr;
    if (feed->second == nullptr) return builder_.getInt8(1);
    llvm::Value* const observed = builder_.CreateCall(
        hook(module_, "ctlpool_is_observed", builder_.getInt8Ty(), {builder_.getPtrTy()}),
        {feed->second});
    return builder_.CreateXor(observed, 1);
  }

  std::uint64_t size_of(llvm::Type* type) const {
    return module_.getDataLayout().getTypeStoreSize(type).getFixedValue();
  }

  void report(llvm::StringRef name, llvm::Value* address, llvm::Value* size,
              llvm::Value* is_unused = nullptr) {
    const llvm::Value* const object = llvm::getUnderlyingObject(address);
    const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(object);
    if (unshared_.contains(object) ||
        (global != nullptr && global->getName() != constants_name &&
         (global->isConstant() || is_declared_by_the_checker(*global))))
      return;
    llvm::SmallVector<llvm::Value*> arguments{address,
                                              builder_.CreateZExt(size, builder_.getInt64Ty())};
    llvm::SmallVector<llvm::Type*> types{builder_.getPtrTy(), builder_.getInt64Ty()};
    if (is_unused != nullptr) {
      arguments.push_back(builder_.CreateZExt(is_unused, builder_.getInt32Ty()));
      types.push_back(builder_.getInt32Ty());
    }
    builder_.CreateCall(hook(module_, name, builder_.getVoidTy(), types), arguments);
  }

  /// Has the call that handles the shadow of a plain access report it too.
  bool report_with_shadow(llvm::Instruction& access) {
    llvm::Value* const address = llvm::getLoadStorePointerOperand(&access);
    if (address == nullptr || feeds_.contains(&access) || accumulations_.contains(&access))
      return false;
    llvm::Instruction* before = access.getPrevNode();
    if (llvm::isa_and_nonnull<llvm::TruncInst>(before)) before = before->getPrevNode();
    auto* const call = llvm::dyn_cast_or_null<llvm::CallInst>(before);
    const llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
    const bool reads = llvm::isa<llvm::LoadInst>(access);
    if ((reads ? name != load_shadow && name != test_shadow
               : name != store_shadow && name != store_typed) ||
        call->getArgOperand(0) != address || call->getDebugLoc() != access.getDebugLoc() ||
        call->getArgOperand(1) != builder_.getInt64(size_of(llvm::getLoadStoreType(&access))))
      return false;
    call->setCalledFunction(hook(module_, (name + (reads ? "_and_read" : "_and_write")).str(),
                                 call->getType(), call->getFunctionType()->params()));
    return true;
  }

  /// It comes after the read, whose own faults say more.
  void check_type(llvm::Instruction& read, llvm::Type* value) {
    const std::uint32_t type = description_to_check(read);
    if (type == 0 || llvm::isa<llvm::AllocaInst>(llvm::getUnderlyingObject(read.getOperand(0))))
      return;
    llvm::IRBuilder<> after(read.getNextNode());
    after.SetCurrentDebugLocation(read.getDebugLoc());
    emit(after, "ctlpool_check_type",
         {read.getOperand(0), after.getInt64(size_of(value)), after.getInt32(type)});
  }

  void hook_plain(llvm::Instruction& instruction) {
    if (llvm::isa<llvm::LoadInst>(instruction)) check_type(instruction, instruction.getType());
    if (report_with_shadow(instruction)) return;
    if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      llvm::Value* const is_unused = whether_unused(*load);
      report(is_unused != nullptr ? "ctlpool_read_maybe_unused" : "ctlpool_read",
             load->getPointerOperand(), builder_.getInt64(size_of(load->getType())), is_unused);
    } else if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      report(accumulations_.contains(store) ? "ctlpool_accumulate" : "ctlpool_write",
             store->getPointerOperand(),
             builder_.getInt64(size_of(store->getValueOperand()->getType())));
    } else if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction)) {
      if (auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(fill))
        report("ctlpool_read", copy->getSource(), copy->getLength());
      report("ctlpool_write", fill->getDest(), fill->getLength());
    } else if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
               call != nullptr && calls_opaque_code(*call) && !call->onlyReadsMemory()) {
      builder_.CreateCall(hook(module_,
                               handles_exceptions(*call) ? "ctlpool_before_exception_call"
                                                         : "ctlpool_before_opaque_call",
                               builder_.getVoidTy(), {}));
    }
  }

  llvm::Value* to_word(llvm::Value* value) {
    llvm::Type* const bits = builder_.getIntNTy(8 * size_of(value->getType()));
    return builder_.CreateZExt(builder_.CreateBitOrPointerCast(value, bits), builder_.getInt64Ty());
  }

  /// Emits the call, and returns the old value.
  llvm::Value* perform(llvm::Instruction& instruction, AtomicAccess access,
                       llvm::AtomicOrdering order, llvm::Value* address, llvm::Type* type,
                       llvm::Value* operand = nullptr, llvm::Value* expected = nullptr) {
    if (size_of(type) > sizeof(std::uint64_t)) {
      refuse(instruction, "an atomic of more than 8 bytes");
      return llvm::PoisonValue::get(type);
    }
    access.size = static_cast<std::uint8_t>(size_of(type));
    if (access.kind != AtomicKind::store) check_type(instruction, type);
    access.order = order_of(order);
    attribute(access, instruction);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &access, sizeof bits);

    llvm::Type* const word = builder_.getInt64Ty();
    llvm::Value* description = builder_.getInt64(bits);
    if (llvm::Value* const is_unused = whether_unused(instruction))
      description = builder_.CreateOr(
          description, builder_.CreateShl(builder_.CreateZExt(is_unused, word),
                                          8 * offsetof(AtomicAccess, result_is_unused)));
    llvm::Value* const old = builder_.CreateCall(
        hook(module_, "ctlpool_sched_atomic", word, {builder_.getPtrTy(), word, word, word}),
        {address, operand != nullptr ? to_word(operand) : builder_.getInt64(0),
         expected != nullptr ? to_word(expected) : builder_.getInt64(0), description});
    return builder_.CreateBitOrPointerCast(
        builder_.CreateTrunc(old, builder_.getIntNTy(8 * access.size)), type);
  }

  void lower_compare_exchange(llvm::AtomicCmpXchgInst& exchange) {
    AtomicAccess access{};
    access.kind = AtomicKind::compare_exchange;
    access.failure_order = order_of(exchange.getFailureOrdering());
    llvm::Value* const expected = exchange.getCompareOperand();
    llvm::Value* const old =
        perform(exchange, access, exchange.getSuccessOrdering(), exchange.getPointerOperand(),
                expected->getType(), exchange.getNewValOperand(), expected);
    llvm::Value* const pair =
        builder_.CreateInsertValue(llvm::Constant::getNullValue(exchange.getType()), old, 0);
    exchange.replaceAllUsesWith(
        builder_.CreateInsertValue(pair, builder_.CreateICmpEQ(old, expected), 1));
  }

  void lower_atomic(llvm::Instruction& instruction) {
    AtomicAccess access{};
    if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      load->replaceAllUsesWith(
          perform(*load, access, load->getOrdering(), load->getPointerOperand(), load->getType()));
    } else if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction)) {
      access.kind = AtomicKind::store;
      perform(*store, access, store->getOrdering(), store->getPointerOperand(),
              store->getValueOperand()->getType(), store->getValueOperand());
    } else if (auto* const exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction)) {
      lower_compare_exchange(*exchange);
    } else if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
               update != nullptr && kind_of(update->getOperation())) {
      access.kind = kind_of(update->getOperation()).value_or(AtomicKind::exchange);
      access.result_is_unused = access.kind == AtomicKind::add && update->use_empty();
      llvm::Value* operand = update->getValOperand();
      if (update->getOperation() == llvm::AtomicRMWInst::Sub) operand = builder_.CreateNeg(operand);
      update->replaceAllUsesWith(perform(*update, access, update->getOrdering(),
                                         update->getPointerOperand(), update->getType(), operand));
    } else {
      refuse(instruction, "this atomic operation");
      return;
    }
    instruction.eraseFromParent();
  }

  llvm::Function& function_;
  llvm::Module& module_;
  llvm::IRBuilder<> builder_;
  llvm::DominatorTree dominators_;
  llvm::SmallPtrSet<const llvm::Value*, 16> unshared_;
  llvm::SmallPtrSet<const llvm::Instruction*, 4> accumulations_;
  llvm::SmallPtrSet<const llvm::Instruction*, 4> dropped_; // plain loads that nothing uses
  /// A load that only feeds an accumulation, and that one's target; null for the target itself.
  llvm::DenseMap<const llvm::Instruction*, llvm::Value*> feeds_;
};

} // namespace

engine::cached::MemoryOrder order_of(llvm::AtomicOrdering order) {
  using engine::cached::MemoryOrder;
  switch (order) {
  case llvm::AtomicOrdering::Acquire: return MemoryOrder::acquire;
  case llvm::AtomicOrdering::Release: return MemoryOrder::release;
  case llvm::AtomicOrdering::AcquireRelease: return MemoryOrder::acq_rel;
  case llvm::AtomicOrdering::SequentiallyConsistent: return MemoryOrder::seq_cst;
  default: return MemoryOrder::relaxed;
  }
}

void hook_accesses(llvm::Function& function) { AccessHooker(function).run(); }

} // namespace ctlpool::pass
