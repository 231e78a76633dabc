#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "pass/declared_types.hpp"
#include "pass/faults.hpp"
#include "pass/lifetimes.hpp"
#include "pass/members.hpp"
#include "pass/program.hpp"
#include "pass/rewrites.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;
using Instructions = llvm::SmallVector<llvm::Instruction*>;

/// How many bytes the user reads or writes at this operand, if that is all that it does with it.
std::optional<std::uint64_t> bytes_accessed(const llvm::Use& use) {
  auto* const user = llvm::dyn_cast<llvm::Instruction>(use.getUser());
  if (const auto* const fill = llvm::dyn_cast_or_null<llvm::MemIntrinsic>(user)) {
    if (const auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(fill);
        copy != nullptr &&
        llvm::getUnderlyingObject(copy->getDest()) == llvm::getUnderlyingObject(copy->getSource()))
      return std::nullopt; // the two may overlap
    const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(fill->getLength());
    return length != nullptr ? std::optional(length->getZExtValue()) : std::nullopt;
  }
  if (user != nullptr && (ends_an_object(user) || is_a_tag_marker(user))) {
    const auto* const size = llvm::dyn_cast<llvm::ConstantInt>(user->getOperand(1));
    if (size == nullptr || use.getOperandNo() != 0) return std::nullopt;
    return ends_an_object(user) ? size->getZExtValue() : 0; // the engine cuts tags to size
  }
  if (llvm::isa_and_nonnull<llvm::LoadInst>(user) ||
      (llvm::isa_and_nonnull<llvm::StoreInst>(user) && use.getOperandNo() == 1))
    return user->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(user));
  return std::nullopt;
}

/// False if the address has a use that is not an access within `size` bytes.
bool collect_accesses(llvm::Value& object, std::uint64_t size, Instructions& accesses) {
  llvm::SmallVector<std::pair<llvm::Value*, std::uint64_t>> addresses{{&object, 0}};
  while (!addresses.empty()) {
    const auto [address, offset] = addresses.pop_back_val();
    for (const llvm::Use& use : address->uses()) {
      if (llvm::isa<llvm::LifetimeIntrinsic>(use.getUser())) continue;
      if (auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(use.getUser())) {
        llvm::APInt distance(64, 0);
        if (!step->accumulateConstantOffset(step->getDataLayout(), distance)) return false;
        addresses.emplace_back(step, offset + distance.getZExtValue());
        continue;
      }
      const std::optional<std::uint64_t> bytes = bytes_accessed(use);
      if (!bytes || offset > size || *bytes > size - offset) return false;
      accesses.push_back(llvm::cast<llvm::Instruction>(use.getUser()));
    }
  }
  return true;
}

void set_volatile(llvm::Instruction& access, bool is_volatile) {
  if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(&access)) load->setVolatile(is_volatile);
  if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&access)) store->setVolatile(is_volatile);
}

llvm::Value* uninitialised(Builder& builder, llvm::Type* type) {
  std::string name(uninitialised_prefix);
  llvm::raw_string_ostream(name) << *type;
  // The number keeps the optimiser from taking two such values for equal.
  static std::uint32_t count = 0;
  llvm::CallInst* const call = emit(builder, name, {builder.getInt32(++count)}, type);
  call->getCalledFunction()->setDoesNotAccessMemory();
  call->getCalledFunction()->setWillReturn();
  return call;
}

/// Without this the variable would start as `undef`, which folds to whatever suits the optimiser.
void start_uninitialised(llvm::AllocaInst& local, std::uint64_t size) {
  Instructions starts = markers_of(local, llvm::Intrinsic::lifetime_start);
  if (starts.empty()) starts.push_back(&local);
  const bool is_scalar =
      llvm::isAllocaPromotable(&local) && local.getAllocatedType()->isSingleValueType();
  for (llvm::Instruction* start : starts) {
    Builder builder(start->getNextNode());
    if (is_scalar) builder.CreateStore(uninitialised(builder, local.getAllocatedType()), &local);
    else
      builder.CreateMemSet(&local, uninitialised(builder, builder.getInt8Ty()), size,
                           local.getAlign());
  }
}

bool is_initial_fill(const llvm::Instruction* access) {
  const auto* const fill = llvm::dyn_cast<llvm::MemSetInst>(access);
  return fill != nullptr && is_uninitialised(*fill->getValue());
}

void spell_out_end(llvm::Instruction& end) {
  Builder builder(&end);
  builder.CreateMemSet(end.getOperand(0), uninitialised(builder, builder.getInt8Ty()),
                       end.getOperand(1), llvm::Align());
  end.eraseFromParent();
}

/// Such as the padding that is left of a structure.
void erase_unread(llvm::AllocaInst& local, const Instructions& fills) {
  for (llvm::Instruction* fill : fills) fill->eraseFromParent();
  for (llvm::User* user : llvm::make_early_inc_range(local.users())) {
    if (auto* const marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(user))
      marker->eraseFromParent();
  }
  local.replaceAllUsesWith(llvm::PoisonValue::get(local.getType()));
  local.eraseFromParent();
}

void erase_tag_markers(Instructions& accesses) {
  llvm::erase_if(accesses, [](llvm::Instruction* access) {
    const bool is_a_marker = is_a_tag_marker(access);
    if (is_a_marker) access->eraseFromParent();
    return is_a_marker;
  });
}

struct Locals {
  llvm::SmallVector<llvm::AllocaInst*> safe;
  llvm::SmallVector<llvm::AllocaInst*> unsafe;
};

/// Also readies the safe ones for promotion.
Locals sort_locals(llvm::Function& function) {
  Locals locals;
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (!local->isStaticAlloca()) continue;
    const std::uint64_t size = *local->getAllocationSize(function.getDataLayout());
    Instructions accesses;
    if (!collect_accesses(*local, size, accesses) || may_be_dead_at(*local, accesses) ||
        needs_its_tags(*local, accesses)) {
      locals.unsafe.push_back(local);
      continue;
    }
    erase_tag_markers(accesses);
    if (llvm::all_of(accesses, llvm::IsaPred<llvm::MemSetInst>)) {
      erase_unread(*local, accesses);
    } else {
      for (llvm::Instruction* access : accesses) set_volatile(*access, false);
      if (llvm::none_of(accesses, is_initial_fill)) start_uninitialised(*local, size);
      for (llvm::Instruction* access : accesses) {
        if (ends_an_object(access)) spell_out_end(*access);
      }
      locals.safe.push_back(local);
    }
  }
  return locals;
}

llvm::Constant* constant_read_by(llvm::LoadInst& load) {
  const llvm::DataLayout& layout = load.getDataLayout();
  llvm::APInt offset(64, 0);
  auto* const constant = llvm::dyn_cast<llvm::GlobalVariable>(
      load.getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true));
  if (constant == nullptr || !constant->isConstant() || !constant->hasDefinitiveInitializer() ||
      offset.isNegative() ||
      offset.getZExtValue() + layout.getTypeStoreSize(load.getType()) >
          layout.getTypeAllocSize(constant->getValueType()) ||
      !is_read_as_declared(*constant, offset.getZExtValue(), load))
    return nullptr;
  return llvm::ConstantFoldLoadFromConst(constant->getInitializer(), load.getType(), offset,
                                         layout);
}

void keep_accesses(llvm::Function& function) {
  for (llvm::Instruction& access : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (access.isAtomic()) continue;
    auto* const load = llvm::dyn_cast<llvm::LoadInst>(&access);
    if (llvm::Constant* const value = load != nullptr ? constant_read_by(*load) : nullptr) {
      load->replaceAllUsesWith(value);
      load->eraseFromParent();
    } else {
      set_volatile(access, true);
    }
  }
}

/// SROA repeats an undefined byte by multiplying it, and the optimiser knows which numbers such a
/// product cannot be.
void widen_uninitialised_bytes(llvm::Function& function) {
  for (llvm::BinaryOperator* product : all_of_kind<llvm::BinaryOperator>(function)) {
    const auto* const byte = llvm::dyn_cast<llvm::ZExtInst>(product->getOperand(0));
    if (product->getOpcode() != llvm::Instruction::Mul || byte == nullptr ||
        !is_uninitialised(*byte->getOperand(0)))
      continue;
    Builder builder(product);
    product->replaceAllUsesWith(uninitialised(builder, product->getType()));
    product->eraseFromParent();
  }
}

/// SROA splits a choice between two variables into choices between their members, and computes
/// those in the entry block. A variable that becomes a block has no address before its start.
void move_steps_to_their_choices(llvm::Function& function) {
  for (llvm::PHINode* choice : all_of_kind<llvm::PHINode>(function)) {
    for (llvm::Use& use : choice->incoming_values()) {
      auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(use);
      if (step == nullptr || !step->getParent()->isEntryBlock() ||
          !llvm::isa<llvm::AllocaInst>(step->getPointerOperand()))
        continue;
      choice->setIncomingValueForBlock(choice->getIncomingBlock(use),
                                       Builder(place_of(use)).Insert(step->clone()));
      if (step->use_empty()) step->eraseFromParent();
    }
  }
}

void promote(llvm::Function& function, const Locals& locals,
             llvm::FunctionAnalysisManager& analyses) {
  if (llvm::all_of(locals.safe, llvm::isAllocaPromotable))
    return llvm::PromoteMemToReg(locals.safe,
                                 analyses.getResult<llvm::DominatorTreeAnalysis>(function));
  // SROA would go on to the variables that these point to, unless their addresses seem to escape.
  Instructions escapes;
  for (llvm::AllocaInst* local : locals.unsafe) {
    escapes.push_back(new llvm::PtrToIntInst(local, llvm::Type::getInt64Ty(local->getContext())));
    escapes.back()->insertAfter(local);
  }
  llvm::SROAPass(llvm::SROAOptions::PreserveCFG).run(function, analyses);
  for (llvm::Instruction* escape : escapes) escape->eraseFromParent();
  widen_uninitialised_bytes(function);
  move_steps_to_their_choices(function);
}

/// SROA leaves the parts of a variable that are only ever copied whole, such as a buffer or
/// padding.
void promote_copied_bytes(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  const Locals locals = sort_locals(function);
  bool has_split = false;
  for (llvm::AllocaInst* local : locals.safe) has_split |= split_copies_of(*local);
  if (has_split) promote(function, locals, analyses);
}

} // namespace

llvm::PreservedAnalyses PromoteLocals::run(llvm::Function& function,
                                           llvm::FunctionAnalysisManager& analyses) {
  for (llvm::PHINode* address : all_of_kind<llvm::PHINode>(function))
    read_before_choosing(*address);
  // Each round may free the variables whose addresses were kept in those of the last.
  for (std::size_t unsafe_before = SIZE_MAX;;) {
    unmark_safe_members(function);
    const Locals locals = sort_locals(function);
    if (locals.safe.empty() || locals.unsafe.size() >= unsafe_before) break;
    unsafe_before = locals.unsafe.size();
    promote(function, locals, analyses);
  }
  promote_copied_bytes(function, analyses);
  keep_accesses(function);
  hide_dead_locals_from_comparisons(function);
  return llvm::PreservedAnalyses::allInSet<llvm::CFGAnalyses>();
}

bool is_uninitialised(const llvm::Value& value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(uninitialised_prefix);
}

void zero_uninitialised(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!function.getName().starts_with(uninitialised_prefix)) continue;
    for (llvm::User* call : llvm::make_early_inc_range(function.users())) {
      call->replaceAllUsesWith(llvm::Constant::getNullValue(call->getType()));
      llvm::cast<llvm::Instruction>(call)->eraseFromParent();
    }
    function.eraseFromParent();
  }
}

bool may_come_after(llvm::ArrayRef<llvm::Instruction*> later,
                    llvm::ArrayRef<llvm::Instruction*> earlier,
                    llvm::ArrayRef<llvm::Instruction*> barriers) {
  if (earlier.empty()) return false;
  llvm::SmallDenseMap<const llvm::BasicBlock*, Instructions> marks;
  for (llvm::Instruction* mark : llvm::concat<llvm::Instruction* const>(earlier, barriers))
    marks[mark->getParent()].push_back(mark);
  llvm::SmallPtrSet<const llvm::BasicBlock*, 16> seen;
  for (Instructions places(later); !places.empty();) {
    llvm::Instruction* const place = places.pop_back_val();
    const llvm::Instruction* latest = nullptr;
    for (const llvm::Instruction* mark : marks.lookup(place->getParent())) {
      if (mark->comesBefore(place) && (latest == nullptr || latest->comesBefore(mark)))
        latest = mark;
    }
    if (latest != nullptr && llvm::is_contained(earlier, latest)) return true;
    if (latest != nullptr) continue;
    for (llvm::BasicBlock* before : llvm::predecessors(place->getParent())) {
      if (seen.insert(before).second) places.push_back(before->getTerminator());
    }
  }
  return false;
}

bool may_be_dead_at(llvm::AllocaInst& local, llvm::ArrayRef<llvm::Instruction*> uses) {
  return may_come_after(uses, markers_of(local, llvm::Intrinsic::lifetime_end),
                        markers_of(local, llvm::Intrinsic::lifetime_start));
}

bool is_used_within(llvm::Value& address, std::uint64_t size) {
  Instructions accesses;
  return collect_accesses(address, size, accesses);
}

} // namespace ctlpool::pass
