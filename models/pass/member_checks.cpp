// How the bounds of a member follow a pointer to the accesses that are made through it.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/definedness.hpp"
#include "pass/initial_bounds.hpp"
#include "pass/member_notes.hpp"
#include "pass/member_reach.hpp"
#include "pass/members.hpp"
#include "pass/printf_format.hpp"
#include "pass/program.hpp"
#include "support/printed_strings.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::first_result_slot;
using llvm::Instruction;
using llvm::Value;

/// Whether the type has an array of that many bytes in it, as a value.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
Value* has_byte_array(CheckBuilder& builder, llvm::Type* type, Value* size) {
  if (type->isArrayTy() && type->getArrayElementType()->isIntegerTy(8))
    return builder.CreateICmpEQ(size, builder.getInt64(type->getArrayNumElements()));
  Value* any = builder.getFalse();
  for (llvm::Type* part : type->subtypes()) {
    if (Value* const here = has_byte_array(builder, part, size); here != builder.getFalse())
      any = builder.CreateOr(here, any);
  }
  return any;
}

/// The C++ library's objects are full of pointers, which only matter here where it counts from one.
bool is_worth_a_check(const Instruction& access, const Value* address) {
  if (!access.getDebugLoc() || llvm::isa<llvm::MemIntrinsic>(access) ||
      !is_library_file(access.getDebugLoc()->getFilename()))
    return true;
  for (const llvm::GetElementPtrInst* step = nullptr;
       (step = llvm::dyn_cast<llvm::GetElementPtrInst>(address)) != nullptr &&
       step->getSourceElementType()->isStructTy() && step->getNumIndices() > 1;)
    address = step->getPointerOperand();
  return !llvm::isa<llvm::LoadInst>(address);
}

bool needs_an_owner(const Instruction* marker) {
  const auto* const extent = llvm::dyn_cast<llvm::ConstantInt>(marker->getOperand(1));
  return extent != nullptr && (extent->getZExtValue() & engine::cached::needs_its_object) != 0;
}

bool writes_to(const Instruction& access, const Value* address) {
  if (const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&access))
    return fill->getRawDest() == address;
  return llvm::isa<llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(access);
}

class MemberChecker {
public:
  explicit MemberChecker(llvm::Module& module)
      : module_(module), layout_(module.getDataLayout()), reach_(module),
        notes_(table_of_member_notes(module)),
        none_{llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0)),
              llvm::ConstantInt::get(llvm::Type::getInt64Ty(module.getContext()), 0)} {}

  void run() {
    llvm::SmallVector<Instruction*> original;
    for (llvm::Function& function : module_) original.append(all_of_kind<Instruction>(function));
    has_owners_ =
        llvm::any_of(llvm::make_filter_range(original, is_a_member_marker), needs_an_owner);
    for (Instruction* instruction : original) {
      if (!instruction->hasMetadata(llvm::LLVMContext::MD_nosanitize)) visit(*instruction);
    }
    while (!put_off_.empty()) put_off_.pop_back_val()();
    for (Instruction* marker : llvm::make_filter_range(original, is_a_member_marker)) {
      marker->replaceAllUsesWith(marker->getOperand(0));
      marker->eraseFromParent();
    }
  }

private:
  struct Bounds {
    Value* start;
    Value* extent;
  };

  // ---- Checks

  void visit(Instruction& instruction) {
    if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) return visit_call(*call);
    if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction))
      return check(instruction, instruction.getOperand(0),
                   layout_.getTypeStoreSize(instruction.getOperand(1)->getType()));
    Value* const address = llvm::getLoadStorePointerOperand(&instruction);
    if (address == nullptr) return;
    check(instruction, address, layout_.getTypeStoreSize(llvm::getLoadStoreType(&instruction)));
    Value* const value = instruction.getOperand(0);
    if (llvm::isa<llvm::StoreInst>(instruction) && !instruction.isAtomic() &&
        reach_.includes_memory() && value->getType()->isPointerTy() && reach_.has(value)) {
      const Bounds bounds = bounds_of(value);
      CheckBuilder(instruction.getNextNode())
          .check("ctlpool_store_member", {address, bounds.start, bounds.extent});
    }
  }

  void visit_call(llvm::CallBase& call) {
    if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&call)) {
      check(call, fill->getRawDest(), fill->getLength());
      if (llvm::isa<llvm::MemTransferInst>(fill))
        check(call, call.getOperand(1), fill->getLength());
      return;
    }
    const llvm::StringRef name = call.getCalledOperand()->getName();
    if (name == member_marker) { // the structure may be an element past the end of another member
      check(call, call.getArgOperand(0), 1);
    } else if (name == "ctlpool_read" || name == "ctlpool_write" ||
               name == "ctlpool_read_defined") {
      check(call, call.getArgOperand(0), call.getArgOperand(1));
    } else if (name == "ctlpool_format") {
      check_formatted(call);
    } else if (call.getFunctionType()->isVarArg()) {
      check_printed_strings(call);
    } else if (stream_input_of(call) == StreamInput::text) {
      check(call, call.getArgOperand(1), call.getArgOperand(2));
    }
  }

  void check_formatted(llvm::CallBase& call) {
    Instruction* const after = place_after(call);
    CheckBuilder builder(after);
    Value* const needed =
        builder.CreateAdd(builder.CreateSExt(&call, builder.getInt64Ty()), builder.getInt64(1));
    check(*after, call.getArgOperand(0),
          builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, needed, call.getArgOperand(1)));
  }

  /// No bounds go with the arguments of a variadic function, so its caller checks them.
  void check_printed_strings(llvm::CallBase& call) {
    const std::optional<PrintfFormat> format = printf_format_of(call);
    if (!format) return;
    const auto argument = [&](std::size_t index) -> Value* {
      return index < format->arguments.size() ? format->arguments[index].get() : nullptr;
    };
    for (support::PrintedStrings strings(format->text); const auto string = strings.next();) {
      Value* const text = argument(string->argument);
      if (text == nullptr || !text->getType()->isPointerTy() || string->is_wide) continue;
      const Bounds bounds = bounds_of(text);
      if (bounds.extent == none_.extent) continue;
      CheckBuilder builder(&call);
      Value* const given = argument(string->precision_argument.value_or(SIZE_MAX));
      Value* const precision = given != nullptr && given->getType()->isIntegerTy()
                                   ? builder.CreateSExtOrTrunc(given, builder.getInt64Ty())
                                   : builder.getInt64(string->precision);
      builder.check("ctlpool_check_member_text",
                    {text, precision, bounds.start, bounds.extent, notes_});
    }
  }

  void check(Instruction& access, Value* address, std::uint64_t size) {
    check(access, address, llvm::ConstantInt::get(none_.extent->getType(), size));
  }

  void check(Instruction& access, Value* address, Value* size) {
    const bool asks_for_owner = has_owners_ && writes_to(access, address);
    if (!reach_.has(address) || (!asks_for_owner && !is_worth_a_check(access, address))) return;
    const Bounds bounds = bounds_of(address);
    if (bounds.extent == none_.extent) return;
    CheckBuilder builder(&access);
    builder.check(llvm::isa<llvm::CallBase>(access) ? "ctlpool_check_member_bytes"
                                                    : "ctlpool_check_member",
                  {address, builder.CreateZExt(size, builder.getInt64Ty()), bounds.start,
                   bounds.extent, notes_});
    if (asks_for_owner) builder.check("ctlpool_check_owner", {address, bounds.extent});
  }

  // ---- Bounds, which are only computed where a check asks for them

  // NOLINTBEGIN(misc-no-recursion): as deep as an expression
  Bounds bounds_of(Value* pointer) {
    if (pointer == nullptr || !reach_.has(pointer) || !pointer->getType()->isPointerTy() ||
        llvm::isa<llvm::Function>(pointer))
      return none_;
    if (const auto known = known_.find(pointer); known != known_.end()) return known->second;
    const Bounds bounds = compute(*pointer);
    return known_[pointer] = bounds;
  }

  Bounds compute(Value& pointer) {
    if (auto* const parameter = llvm::dyn_cast<llvm::Argument>(&pointer))
      return of_a_parameter(*parameter);
    auto& instruction = llvm::cast<Instruction>(pointer);
    if (is_a_member_marker(&pointer)) return of_a_marker(instruction);
    if (auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(&pointer)) return after(*step);
    if (auto* const phi = llvm::dyn_cast<llvm::PHINode>(&pointer)) return of_a_phi(*phi);
    if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&pointer)) return of_a_result(*call, 0);
    if (auto* const part = llvm::dyn_cast<llvm::ExtractValueInst>(&pointer)) {
      auto* const call = llvm::dyn_cast<llvm::CallBase>(part->getAggregateOperand());
      return call != nullptr && part->getNumIndices() == 1 && part->getIndices()[0] < 2
                 ? of_a_result(*call, part->getIndices()[0])
                 : none_;
    }
    CheckBuilder builder(instruction.getNextNode());
    if (llvm::isa<llvm::LoadInst>(pointer))
      return ask(builder, "ctlpool_load_member", {instruction.getOperand(0)});
    const Bounds if_true = bounds_of(instruction.getOperand(1));
    const Bounds if_false = bounds_of(instruction.getOperand(2));
    return {builder.CreateSelect(instruction.getOperand(0), if_true.start, if_false.start),
            builder.CreateSelect(instruction.getOperand(0), if_true.extent, if_false.extent)};
  }

  /// A step may show that the program has gone back to the structure, as container_of does.
  Bounds after(llvm::GetElementPtrInst& step) {
    using namespace engine::cached;
    const Bounds before = bounds_of(step.getPointerOperand());
    llvm::Type* const type = step.getSourceElementType();
    const bool names_a_member = type->isStructTy() && step.getNumIndices() > 1;
    if (before.extent == none_.extent || (!type->isIntegerTy(8) && !names_a_member)) return before;
    if (steps_back_to_a_structure(step)) return none_;
    CheckBuilder builder(step.getNextNode());
    const auto has = [&](std::uint32_t flag) {
      return builder.CreateIsNotNull(builder.CreateAnd(before.extent, flag));
    };
    if (names_a_member) { // of a structure that does not fit, and is not being made in a buffer
      Value* const size = builder.CreateAnd(before.extent, member_size_mask);
      Value* const ends = builder.CreateAnd(
          builder.CreateICmpULT(size, builder.getInt64(layout_.getTypeAllocSize(type))),
          builder.CreateOr(builder.CreateNot(has(holds_bytes)),
                           has_byte_array(builder, type, size)));
      return {before.start, builder.CreateSelect(ends, none_.extent, before.extent)};
    }
    Value* of_a_scalar = builder.CreateOr(before.extent, is_counted_in_bytes);
    if (!is_accessed_as_a_byte(step)) // container_of may compute its offset
      of_a_scalar = builder.CreateSelect(
          builder.CreateICmpSLT(step.getOperand(1),
                                llvm::Constant::getAllOnesValue(step.getOperand(1)->getType())),
          none_.extent, of_a_scalar);
    return {before.start, builder.CreateSelect(has(bytes_may_pass), of_a_scalar, before.extent)};
  }
  // NOLINTEND(misc-no-recursion)

  static bool is_accessed_as_a_byte(const llvm::GetElementPtrInst& step) {
    return llvm::any_of(step.users(), [&](const llvm::User* user) {
      return llvm::getLoadStorePointerOperand(user) == &step &&
             llvm::getLoadStoreType(const_cast<llvm::User*>(user))->isIntegerTy(8);
    });
  }

  static bool steps_back_to_a_structure(const llvm::GetElementPtrInst& step) {
    const auto* const distance = llvm::dyn_cast<llvm::ConstantInt>(step.getOperand(1));
    return distance != nullptr && distance->getSExtValue() < -1 && !is_accessed_as_a_byte(step);
  }

  static Bounds of_a_marker(Instruction& marker) {
    Bounds bounds{&marker, marker.getOperand(1)};
    if (llvm::cast<llvm::ConstantInt>(marker.getOperand(2))->isNegative()) return bounds;
    CheckBuilder builder(marker.getNextNode());
    bounds.extent =
        builder.check("ctlpool_stretch_member", {&marker, bounds.extent, marker.getOperand(2)},
                      builder.getInt64Ty());
    return bounds;
  }

  Bounds of_a_phi(llvm::PHINode& phi) {
    CheckBuilder builder(&phi);
    llvm::PHINode* const start = builder.CreatePHI(phi.getType(), phi.getNumIncomingValues());
    llvm::PHINode* const extent =
        builder.CreatePHI(builder.getInt64Ty(), phi.getNumIncomingValues());
    for (llvm::BasicBlock* block : phi.blocks()) {
      start->addIncoming(none_.start, block);
      extent->addIncoming(none_.extent, block);
    }
    put_off_.emplace_back([this, &phi, start, extent] {
      for (unsigned index = 0; index < phi.getNumIncomingValues(); ++index) {
        const Bounds incoming = bounds_of(phi.getIncomingValue(index));
        start->setIncomingValueForBlock(phi.getIncomingBlock(index), incoming.start);
        extent->setIncomingValueForBlock(phi.getIncomingBlock(index), incoming.extent);
      }
    });
    return {start, extent};
  }

  Bounds of_a_parameter(llvm::Argument& parameter) {
    llvm::Function& function = *parameter.getParent();
    const unsigned slot = parameter.getArgNo();
    for (llvm::CallBase* call : reach_.calls_of(function)) {
      if (reach_.has(call->getArgOperand(slot)))
        pass_before(*call, call->getCalledOperand(), slot, call->getArgOperand(slot));
    }
    CheckBuilder builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    return ask(builder, "ctlpool_take_member", {&function, builder.getInt32(slot)});
  }

  /// A small structure, such as a span, comes back as two parts.
  Bounds of_a_result(llvm::CallBase& call, unsigned part) {
    if (const auto known = results_.find({&call, part}); known != results_.end())
      return known->second;
    const unsigned slot = first_result_slot + part;
    for (llvm::Function* callee : reach_.callees_of(call)) {
      for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(*callee)) {
        Value* const result = exit->getReturnValue();
        pass_before(*exit, callee, slot,
                    result->getType()->isPointerTy() ? result
                                                     : llvm::FindInsertedValue(result, part));
      }
    }
    CheckBuilder builder(place_after(call));
    return results_[{&call, part}] = ask(builder, "ctlpool_take_member",
                                         {call.getCalledOperand(), builder.getInt32(slot)});
  }

  void pass_before(Instruction& place, Value* function, unsigned slot, Value* pointer) {
    if (!passed_.insert({&place, slot}).second) return;
    put_off_.emplace_back([=, this, &place] {
      const Bounds bounds = bounds_of(pointer);
      CheckBuilder builder(&place);
      builder.check("ctlpool_pass_member",
                    {function, builder.getInt32(slot), bounds.start, bounds.extent});
    });
  }

  static Bounds ask(CheckBuilder& builder, llvm::StringRef name, llvm::ArrayRef<Value*> arguments) {
    Value* const pair = builder.check(
        name, arguments, llvm::StructType::get(builder.getPtrTy(), builder.getInt64Ty()));
    return {builder.CreateExtractValue(pair, 0), builder.CreateExtractValue(pair, 1)};
  }

  llvm::Module& module_;
  const llvm::DataLayout& layout_;
  MemberReach reach_;
  llvm::Constant* notes_;
  bool has_owners_ = false; // whether any extent needs its object
  Bounds none_;
  llvm::DenseMap<const Value*, Bounds> known_;
  llvm::DenseMap<std::pair<const Value*, unsigned>, Bounds> results_;
  llvm::DenseSet<std::pair<const Instruction*, unsigned>> passed_;
  llvm::SmallVector<std::function<void()>> put_off_; // since loops and calls can go in circles
};

} // namespace

void check_members(llvm::Module& module) {
  if (module.getFunction(member_marker) != nullptr ||
      llvm::any_of(module.globals(), has_pointers_with_bounds))
    MemberChecker(module).run();
}

} // namespace ctlpool::pass
