#include "pass/definedness.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "engine/cached/abi/shadow_abi.hpp"
#include "pass/faults.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::ValueUse;
using llvm::Instruction;
using llvm::Value;

/// The earliest shadow that is zero exactly when this one is.
Value* origin_of(Value* shadow) {
  using namespace llvm::PatternMatch;
  for (Value* earlier = nullptr;
       match(shadow,
             m_CombineOr(m_ZExtOrSExt(m_Value(earlier)),
                         m_SpecificICmp(llvm::CmpInst::ICMP_NE, m_Value(earlier), m_Zero())));)
    shadow = earlier;
  return shadow;
}

/// The line that a trace would show for the instruction, and the inlined call that this is in.
std::pair<unsigned, const llvm::DILocation*> users_line_of(const Instruction& instruction) {
  for (const llvm::DILocation* at = instruction.getDebugLoc(); at != nullptr;
       at = at->getInlinedAt()) {
    if (!is_library_file(at->getFilename())) return {at->getLine(), at->getInlinedAt()};
  }
  return {};
}

/// Only the heap has a shadow.
bool is_outside_the_heap(const Value* address) {
  const Value* const object = llvm::getUnderlyingObject(address);
  const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(object);
  return global != nullptr
             ? (global->isConstant() && !global->isThreadLocal()) || global->isDeclaration()
             : llvm::isa<llvm::AllocaInst>(object);
}

class Tracker {
public:
  Tracker(llvm::Function& function, const Suspects& suspects)
      : function_(function), layout_(function.getDataLayout()), suspects_(suspects),
        builder_(function.getContext()) {}

  void run() {
    // What follows a call must be on its edge alone.
    for (llvm::InvokeInst* call : all_of_kind<llvm::InvokeInst>(function_))
      llvm::SplitCriticalEdge(call, 0);
    dominators_.recalculate(function_);
    llvm::SmallVector<Instruction*> original;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function_))
      llvm::append_range(original, llvm::make_pointer_range(*block));
    of_the_program_.insert(original.begin(), original.end());

    builder_.SetInsertPointPastAllocas(&function_);
    for (llvm::Argument& parameter : function_.args()) {
      if (suspects_.contains(&parameter))
        shadows_[&parameter] = take_from_slot(parameter.getArgNo(), parameter.getType());
    }
    for (Instruction* instruction : original) {
      builder_.SetInsertPoint(instruction);
      if (Value* const shadow = visit(*instruction)) shadows_[instruction] = shadow;
    }
    for (llvm::PHINode* phi : phis_) complete(*phi);
    llvm::erase_if(tests_, [this](const Test& test) { return test_when_read(test); });
    for (const Test& test : tests_) add_branch(test);
    for (Instruction& instruction : llvm::instructions(function_)) {
      if (!of_the_program_.contains(&instruction)) instruction.setNoSanitizeMetadata();
    }
  }

private:
  struct Test {
    Instruction* is_undefined;
    ValueUse use;
  };

  /// Null for what is no value, such as a label.
  Value* shadow_at(Value* value, const Instruction& place) {
    llvm::Type* const type = shadow_type(value->getType(), layout_);
    if (type == nullptr) return nullptr;
    Value* const shadow = shadows_.lookup(value);
    const auto comes_first = [&](const Instruction* user) {
      return user == &place || (user->getParent() == place.getParent()
                                    ? user->comesBefore(&place)
                                    : dominators_.dominates(user->getParent(), place.getParent()));
    };
    if (shadow == nullptr || llvm::any_of(tested_[origin_of(shadow)], comes_first))
      return llvm::Constant::getNullValue(type);
    return shadow;
  }

  void require_defined(Value* value, Instruction& user, ValueUse use) {
    Value* const shadow = shadow_at(value, user);
    if (is_zero(shadow)) return;
    // The branch comes later, since it changes the dominators. This keeps its place.
    auto* const is_undefined =
        new llvm::ICmpInst(llvm::CmpInst::ICMP_NE, origin_of(shadow),
                           llvm::Constant::getNullValue(origin_of(shadow)->getType()));
    tests_.push_back({builder_.Insert(is_undefined), use});
    tested_[origin_of(shadow)].push_back(&user);
  }

  /// A value that a statement reads and is sure to use needs no branch: the engine tests it.
  bool test_when_read(const Test& test) {
    Value* shadow = test.is_undefined->getOperand(0);
    if (auto* const narrow = llvm::dyn_cast<llvm::TruncInst>(shadow))
      shadow = narrow->getOperand(0);
    auto* const read = llvm::dyn_cast<llvm::CallInst>(shadow);
    if (read == nullptr || read->getParent() != test.is_undefined->getParent() ||
        read->getCalledOperand()->getName() != load_shadow ||
        8 * llvm::cast<llvm::ConstantInt>(read->getArgOperand(1))->getZExtValue() !=
            test.is_undefined->getOperand(0)->getType()->getIntegerBitWidth() ||
        users_line_of(*read) != users_line_of(*test.is_undefined))
      return false;
    for (Instruction* between = read; between != test.is_undefined;
         between = between->getNextNode()) {
      if (llvm::isa<llvm::CallBase>(between) && of_the_program_.contains(between) &&
          !llvm::cast<llvm::CallBase>(between)->getCalledOperand()->getName().starts_with(
              "ctlpool_check_"))
        return false;
    }
    builder_.SetInsertPoint(read);
    emit(builder_, test_shadow,
         {read->getArgOperand(0), read->getArgOperand(1),
          builder_.getInt32(static_cast<std::uint32_t>(test.use))});
    read->replaceAllUsesWith(builder_.getInt64(0));
    return true;
  }

  void add_branch(const Test& test) {
    Instruction* const failure = llvm::SplitBlockAndInsertIfThen(
        test.is_undefined, test.is_undefined->getNextNode(), true,
        llvm::MDBuilder(function_.getContext()).createUnlikelyBranchWeights());
    builder_.SetInsertPoint(failure);
    builder_.SetCurrentDebugLocation(test.is_undefined->getDebugLoc());
    emit(builder_, "ctlpool_uses_uninitialised",
         {builder_.getInt32(static_cast<std::uint32_t>(test.use))})
        ->setDoesNotReturn();
  }

  /// Returns the instruction's shadow, or null if it is wholly defined.
  Value* visit(Instruction& instruction) {
    if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) return visit_call(*call);
    if (llvm::isa<llvm::LoadInst>(instruction) &&
        instruction.hasMetadata(llvm::LLVMContext::MD_nosanitize))
      return nullptr;
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(
            instruction))
      return visit_access(instruction);
    if (auto* const exit = llvm::dyn_cast<llvm::ReturnInst>(&instruction)) {
      if (Value* const result = exit->getReturnValue()) put_in_slot(0, shadow_at(result, *exit));
    } else if (auto* const branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
      if (branch->isConditional())
        require_defined(branch->getCondition(), *branch, ValueUse::branch);
    } else if (llvm::isa<llvm::SwitchInst, llvm::IndirectBrInst>(instruction)) {
      require_defined(instruction.getOperand(0), instruction, ValueUse::branch);
    } else {
      return visit_computation(instruction);
    }
    return nullptr;
  }

  Value* visit_computation(Instruction& instruction) {
    llvm::Type* const type = shadow_type(instruction.getType(), layout_);
    if (type == nullptr || !suspects_.contains(&instruction)) return nullptr;
    if (auto* const phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      phis_.push_back(phi);
      return builder_.CreatePHI(type, phi->getNumIncomingValues());
    }
    llvm::SmallVector<Value*> shadows;
    for (Value* operand : instruction.operands())
      shadows.push_back(shadow_at(operand, instruction));
    return compute_shadow(builder_, instruction, shadows);
  }

  void complete(llvm::PHINode& phi) {
    auto* const shadow = llvm::cast<llvm::PHINode>(shadows_.lookup(&phi));
    for (const llvm::Use& input : phi.incoming_values())
      shadow->addIncoming(shadow_at(input, *place_of(input)), phi.getIncomingBlock(input));
  }

  // ---- Memory

  /// Calls `visit(address, size, first_bit)` for each word of a value in memory.
  template <class Visit> void for_each_word(Value* address, llvm::Type* type, Visit visit) {
    const std::uint64_t size = layout_.getTypeStoreSize(type);
    for (std::uint64_t done = 0; done < size; done += engine::cached::word_size)
      visit(done == 0 ? address : builder_.CreateConstGEP1_64(builder_.getInt8Ty(), address, done),
            builder_.getInt64(std::min<std::uint64_t>(size - done, engine::cached::word_size)),
            8 * done);
  }

  Value* load(Value* address, llvm::Type* type) {
    Value* shadow = nullptr;
    for_each_word(address, type, [&](Value* word, Value* size, std::uint64_t bit) {
      llvm::CallInst* const bits = emit(builder_, load_shadow, {word, size}, builder_.getInt64Ty());
      bits->getCalledFunction()->setOnlyReadsMemory(); // so it goes if nothing needs it
      bits->getCalledFunction()->setWillReturn();
      Value* const part = builder_.CreateZExtOrTrunc(bits, shadow_type(type, layout_));
      shadow = bit == 0 ? part : builder_.CreateOr(shadow, builder_.CreateShl(part, bit));
    });
    return shadow;
  }

  void store(Value* address, llvm::Type* type, Value* shadow, std::uint32_t description = 0) {
    for_each_word(address, type, [&](Value* word, Value* size, std::uint64_t bit) {
      Value* const part = bit == 0 ? shadow : builder_.CreateLShr(shadow, bit);
      Value* const bits = builder_.CreateZExtOrTrunc(part, builder_.getInt64Ty());
      if (description == 0) emit(builder_, store_shadow, {word, size, bits});
      else emit(builder_, store_typed, {word, size, bits, builder_.getInt32(description)});
    });
  }

  Value* visit_access(Instruction& access) {
    const bool is_store = llvm::isa<llvm::StoreInst>(access);
    Value* const address = access.getOperand(is_store ? 1 : 0);
    require_defined(address, access, ValueUse::address);
    if (is_outside_the_heap(address)) return nullptr;
    // Other threads may run just before an atomic operation, and not just after it.
    if (access.isAtomic()) builder_.SetInsertPoint(access.getNextNode());
    if (description_to_check(access) != 0) builder_.SetCurrentDebugLocation(access.getDebugLoc());
    if (llvm::isa<llvm::LoadInst>(access)) return load(address, access.getType());

    Value* const value = access.getOperand(is_store ? 0 : access.getNumOperands() - 1);
    Value* const written = shadow_at(value, access);
    if (is_store)
      return store(address, value->getType(), written, description_to_check(access)), nullptr;
    Value* const old = load(address, value->getType());
    if (auto* const exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&access))
      return visit_exchange(*exchange, old, written);
    const llvm::AtomicRMWInst::BinOp operation =
        llvm::cast<llvm::AtomicRMWInst>(access).getOperation();
    Value* kept = old;
    if (operation == llvm::AtomicRMWInst::Xchg) kept = llvm::Constant::getNullValue(old->getType());
    else if (operation == llvm::AtomicRMWInst::And) kept = builder_.CreateAnd(old, value);
    else if (operation == llvm::AtomicRMWInst::Or)
      kept = builder_.CreateAnd(old, builder_.CreateNot(value));
    store(address, value->getType(), builder_.CreateOr(kept, written),
          description_to_check(access));
    return old;
  }

  /// The comparison ignores padding. It is undefined if one side is nothing else.
  Value* visit_exchange(llvm::AtomicCmpXchgInst& exchange, Value* old, Value* written) {
    llvm::Type* const type = exchange.getCompareOperand()->getType();
    store(exchange.getPointerOperand(), type,
          builder_.CreateSelect(builder_.CreateExtractValue(&exchange, 1), written, old),
          description_to_check(exchange));
    Value* const all = llvm::Constant::getAllOnesValue(old->getType());
    Value* const outcome = builder_.CreateOr(
        builder_.CreateICmpEQ(old, all),
        builder_.CreateICmpEQ(shadow_at(exchange.getCompareOperand(), exchange), all));
    llvm::Type* const pair = shadow_type(exchange.getType(), layout_);
    return builder_.CreateOr(
        builder_.CreateZExt(old, pair),
        builder_.CreateShl(builder_.CreateZExt(outcome, pair), layout_.getTypeSizeInBits(type)));
  }

  void visit_fill(llvm::MemIntrinsic& fill) {
    require_defined(fill.getRawDest(), fill, ValueUse::address);
    require_defined(fill.getLength(), fill, ValueUse::size);
    Value* const source = fill.getArgOperand(1);
    Value* const size = builder_.CreateZExt(fill.getLength(), builder_.getInt64Ty());
    if (llvm::isa<llvm::MemTransferInst>(fill)) {
      require_defined(source, fill, ValueUse::address);
      emit(builder_, "ctlpool_copy_shadow", {fill.getRawDest(), source, size});
    } else {
      emit(builder_, "ctlpool_fill_shadow",
           {fill.getRawDest(), size,
            builder_.CreateZExt(shadow_at(source, fill), builder_.getInt32Ty())});
    }
  }

  // ---- Calls. A slot is zero except while a shadow is on its way, so few calls touch one.

  /// Null if the shadow has to be dropped.
  Value* slot(unsigned index, llvm::Type* shadow) {
    using engine::cached::ShadowSlots, engine::cached::shadow_slot_count;
    constexpr unsigned size = sizeof(ShadowSlots) / shadow_slot_count;
    if (shadow == nullptr || index >= shadow_slot_count || shadow->getIntegerBitWidth() > 8 * size)
      return nullptr;
    return builder_.CreateConstGEP1_64(
        builder_.getInt8Ty(),
        function_.getParent()->getOrInsertGlobal(
            "ctlpool_shadow_slots",
            llvm::ArrayType::get(builder_.getInt8Ty(), sizeof(ShadowSlots))),
        std::uint64_t{index} * size);
  }

  bool put_in_slot(unsigned index, Value* shadow) {
    Value* const place = is_zero(shadow) ? nullptr : slot(index, shadow->getType());
    if (place != nullptr) builder_.CreateStore(shadow, place);
    return place != nullptr;
  }

  Value* take_from_slot(unsigned index, llvm::Type* type) {
    llvm::IntegerType* const bits = shadow_type(type, layout_);
    Value* const place = slot(index, bits);
    if (place == nullptr) return nullptr;
    Value* const shadow = builder_.CreateLoad(bits, place);
    builder_.CreateStore(llvm::Constant::getNullValue(bits), place);
    return shadow;
  }

  void answer_null_test(llvm::CallBase& call) {
    Value* const pointer = call.getArgOperand(0);
    call.replaceAllUsesWith(builder_.CreateAnd(builder_.CreateIsNull(pointer),
                                               builder_.CreateIsNull(shadow_at(pointer, call))));
    call.setDoesNotAccessMemory(); // so it goes
    call.addFnAttr(llvm::Attribute::WillReturn);
  }

  Value* visit_call(llvm::CallBase& call) {
    if (is_uninitialised(call))
      return llvm::Constant::getAllOnesValue(shadow_type(call.getType(), layout_));
    if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&call))
      return visit_fill(*fill), nullptr;
    if (llvm::isa<llvm::IntrinsicInst>(call)) return visit_computation(call);
    if (call.hasMetadata(llvm::LLVMContext::MD_nosanitize)) return nullptr;
    if (call.getCalledOperand()->getName() == "ctlpool_is_surely_null")
      return answer_null_test(call), nullptr;

    require_defined(call.getCalledOperand(), call, ValueUse::address);
    for (unsigned index = 0; index < call.arg_size(); ++index) {
      if (is_used_by_the_call(call, index))
        require_defined(call.getArgOperand(index), call, ValueUse::argument);
    }
    define_unseen_writes(builder_, call);
    if (call.getCalledOperand()->getName() == "__cxa_allocate_exception" &&
        llvm::isa<llvm::CallInst>(call)) {
      builder_.SetInsertPoint(call.getNextNode());
      emit(builder_, "ctlpool_fill_shadow",
           {&call, call.getArgOperand(0), builder_.getInt32(0xff)});
    }
    if (!passes_shadows(call)) return nullptr;
    llvm::SmallVector<unsigned> filled;
    for (unsigned index = 0; index < call.getFunctionType()->getNumParams(); ++index) {
      if (put_in_slot(index, shadow_at(call.getArgOperand(index), call))) filled.push_back(index);
    }

    builder_.SetInsertPoint(place_after(call));
    Value* const result = suspects_.contains(&call) ? take_from_slot(0, call.getType()) : nullptr;
    if (call.getCalledFunction() == nullptr) { // the callee may have left them there
      for (const unsigned index : filled)
        take_from_slot(index, call.getArgOperand(index)->getType());
    }
    return result;
  }

  llvm::Function& function_;
  const llvm::DataLayout& layout_;
  const Suspects& suspects_;
  llvm::IRBuilder<> builder_;
  llvm::DominatorTree dominators_;
  llvm::DenseSet<const Instruction*> of_the_program_;
  llvm::DenseMap<const Value*, Value*> shadows_;
  /// For a shadow, the instructions after which it is known to be zero.
  llvm::DenseMap<const Value*, llvm::SmallVector<const Instruction*, 1>> tested_;
  llvm::SmallVector<Test> tests_;
  llvm::SmallVector<llvm::PHINode*> phis_;
};

} // namespace

void track_definedness(llvm::Module& module) {
  const Suspects suspects = find_suspects(module);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) Tracker(function, suspects).run();
  }
}

} // namespace ctlpool::pass
