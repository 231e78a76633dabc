#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/debugger.hpp"
#include "pass/faults.hpp"
#include "pass/objects.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;
using Instructions = llvm::SmallVector<llvm::Instruction*>;

constexpr llvm::StringLiteral trusted = "ctlpool.trusted";
constexpr llvm::StringLiteral end_local = "ctlpool_end_local";

/// Finds the addresses that are never stored or returned, by their function or by its callees.
class Confinement {
public:
  /// Also lists the places at which the address is in use.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the calls
  bool holds_for(llvm::Value& object, Instructions& places) {
    llvm::SmallPtrSet<llvm::Value*, 8> seen{&object};
    for (llvm::SmallVector<llvm::Value*> addresses{&object}; !addresses.empty();) {
      for (const llvm::Use& use : addresses.pop_back_val()->uses()) {
        auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
        if (user->isLifetimeStartOrEnd()) continue;
        places.push_back(place_of(use));
        if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst>(user)) {
          if (seen.insert(user).second) addresses.push_back(user);
        } else if (!keeps_no_copy(use)) {
          return false;
        }
      }
    }
    return true;
  }

private:
  // NOLINTNEXTLINE(misc-no-recursion)
  bool keeps_no_copy(const llvm::Use& use) {
    const llvm::User* const user = use.getUser();
    if (llvm::isa<llvm::LoadInst, llvm::ICmpInst, llvm::MemIntrinsic>(user)) return true;
    if (llvm::isa<llvm::StoreInst>(user)) return use.getOperandNo() == 1;
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
    llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
    // The bounds of a pointer go only where that pointer does.
    if (callee != nullptr && call->hasMetadata(llvm::LLVMContext::MD_nosanitize)) return true;
    if (callee == nullptr || callee->isDeclaration() || use.getOperandNo() >= callee->arg_size())
      return false;
    llvm::Argument* const parameter = callee->getArg(use.getOperandNo());
    if (parameters_.try_emplace(parameter, false).second) {
      Instructions places;
      const bool is_confined = holds_for(*parameter, places);
      parameters_[parameter] = is_confined;
    }
    return parameters_[parameter];
  }

  llvm::DenseMap<const llvm::Argument*, bool> parameters_;
};

/// Where an array of variable length goes out of scope.
Instructions releases_of(llvm::AllocaInst& array) {
  const llvm::DominatorTree dominators(*array.getFunction());
  Instructions releases;
  for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(*array.getFunction())) {
    if (call->getIntrinsicID() == llvm::Intrinsic::stackrestore &&
        dominators.dominates(call->getArgOperand(0), &array))
      releases.push_back(call);
  }
  return releases;
}

/// Whether it can run again while its last result is still in use, as alloca() can in a loop.
bool can_pile_up(llvm::AllocaInst& array) {
  llvm::BasicBlock* const block = array.getParent();
  llvm::SmallPtrSet<llvm::BasicBlock*, 4> releases;
  for (llvm::Instruction* release : releases_of(array)) releases.insert(release->getParent());
  llvm::SmallVector<llvm::BasicBlock*> next(llvm::successors(block));
  return !next.empty() && !releases.contains(block) &&
         llvm::isPotentiallyReachableFromMany(next, block, &releases);
}

bool stays_on_the_stack(llvm::AllocaInst& local) {
  if (local.getMetadata(trusted) != nullptr) return true;
  // The C library changes a va_list unseen.
  if (llvm::any_of(local.users(), llvm::IsaPred<llvm::VAStartInst, llvm::VACopyInst>)) return true;
  return local.isStaticAlloca()
             ? *local.getAllocationSize(local.getDataLayout()) > largest_local_variable
             : can_pile_up(local);
}

/// Whether `place` lies outside the inlined call that `start` belongs to.
bool is_outside_the_call(const llvm::Instruction& place, const llvm::Instruction* start) {
  const llvm::DILocation* at = place.getDebugLoc();
  if (at == nullptr || at->getLine() == 0 || !start->getDebugLoc()) return false;
  while (at != nullptr && at->getInlinedAt() != start->getDebugLoc().getInlinedAt())
    at = at->getInlinedAt();
  return at == nullptr;
}

class LocalsMover {
public:
  void move_those_of(llvm::Function& function) {
    const llvm::SmallVector<llvm::CallBase*> calls = all_of_kind<llvm::CallBase>(function);
    for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
      if (!stays_on_the_stack(*local)) move(*local, calls);
    }
    for (llvm::Instruction* unused : std::exchange(leftovers_, {})) unused->eraseFromParent();
    if (!variables_.empty()) {
      llvm::DominatorTree dominators(function);
      llvm::PromoteMemToReg(std::exchange(variables_, {}), dominators);
    }
    for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
      if (call->getCalledOperand()->getName() == end_local &&
          llvm::isa<llvm::ConstantPointerNull>(call->getArgOperand(0)))
        call->eraseFromParent();
    }
    for (llvm::LandingPadInst* pad : all_of_kind<llvm::LandingPadInst>(function)) {
      Builder builder(pad->getNextNode());
      emit(builder, "ctlpool_end_unwound_locals", {});
    }
  }

private:
  void move(llvm::AllocaInst& local, llvm::ArrayRef<llvm::CallBase*> calls) {
    Instructions starts = markers_of(local, llvm::Intrinsic::lifetime_start);
    const Instructions marked_ends = markers_of(local, llvm::Intrinsic::lifetime_end);
    Instructions ends = other_ends(local, starts, calls);
    if (!starts.empty()) ends.append(marked_ends);
    Instructions places;
    const bool is_confined = local.isStaticAlloca() && confinement_.holds_for(local, places) &&
                             !may_be_dead_at(local, places);

    llvm::Function& function = *local.getFunction();
    llvm::AllocaInst* const latest = new_variable(function); // the block, even after its end
    llvm::AllocaInst* const alive = new_variable(function);  // the block, or null
    for (llvm::Use& use : llvm::make_early_inc_range(local.uses())) {
      auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
      if (user->isLifetimeStartOrEnd()) leftovers_.push_back(user);
      else use.set(Builder(place_of(use)).CreateLoad(local.getType(), latest));
    }
    leftovers_.push_back(&local);

    if (starts.empty()) starts.push_back(&local);
    for (llvm::Instruction* place : ends) end_before(*place, *alive);
    const std::uint32_t site = new_site(local);
    for (llvm::Instruction* place : starts) {
      end_before(*place, *alive);
      Builder builder(place);
      if (!place->getDebugLoc()) builder.SetCurrentDebugLocation(start_of(function));
      llvm::Value* const size = builder.CreateMul(
          builder.CreateZExt(local.getArraySize(), builder.getInt64Ty()),
          builder.getInt64(local.getDataLayout().getTypeAllocSize(local.getAllocatedType())));
      llvm::Value* const block =
          emit(builder, "ctlpool_begin_local",
               {size, builder.getInt64(local.getAlign().value()), builder.getInt32(site),
                builder.getInt32(is_confined ? 1 : 0)},
               builder.getPtrTy());
      builder.CreateStore(block, latest);
      builder.CreateStore(block, alive);
      note_new_home(local, *llvm::cast<llvm::Instruction>(block));
    }
  }

  /// The ends of a lifetime that have no marker. Unwinding may pass over those that do.
  static Instructions other_ends(llvm::AllocaInst& local, const Instructions& starts,
                                 llvm::ArrayRef<llvm::CallBase*> calls) {
    Instructions ends;
    for (llvm::BasicBlock& block : *local.getFunction()) {
      if (llvm::isa<llvm::ReturnInst>(block.getTerminator())) ends.push_back(block.getTerminator());
    }
    if (!local.isStaticAlloca()) ends.append(releases_of(local));
    for (llvm::CallBase* call : calls) {
      if (!starts.empty() && call->getCalledOperand()->getName() == "__cxa_begin_catch" &&
          llvm::all_of(starts, [&](auto* start) { return is_outside_the_call(*call, start); }))
        ends.push_back(call);
    }
    return ends;
  }

  llvm::AllocaInst* new_variable(llvm::Function& function) {
    Builder builder(&function.getEntryBlock().front());
    variables_.push_back(builder.CreateAlloca(builder.getPtrTy()));
    builder.CreateStore(llvm::ConstantPointerNull::get(builder.getPtrTy()), variables_.back());
    return variables_.back();
  }

  static void end_before(llvm::Instruction& place, llvm::AllocaInst& alive) {
    Builder builder(&place);
    emit(builder, end_local, {builder.CreateLoad(builder.getPtrTy(), &alive)});
    builder.CreateStore(llvm::ConstantPointerNull::get(builder.getPtrTy()), &alive);
  }

  std::uint32_t new_site(const llvm::AllocaInst& local) {
    const std::uint64_t size =
        local.isStaticAlloca() ? *local.getAllocationSize(local.getDataLayout()) : UINT32_MAX;
    return std::exchange(next_site_, next_site_ + engine::cached::site_width(size));
  }

  Confinement confinement_;
  llvm::SmallVector<llvm::AllocaInst*> variables_;
  Instructions leftovers_;
  std::uint32_t next_site_ = 0;
};

} // namespace

void keep_on_the_stack(llvm::AllocaInst& local) {
  local.setMetadata(trusted, llvm::MDNode::get(local.getContext(), {}));
}

void trust_the_checker(llvm::Module& module) {
  const auto origin_of =
      is_a_users_program(module) ? support::origin_in_program : support::origin_in_model;
  for (llvm::Function& function : module) {
    if (function.getSubprogram() == nullptr ||
        origin_of(file_of(function)) != support::Origin::checker)
      continue;
    for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function))
      keep_on_the_stack(*local);
  }
}

void move_locals(llvm::Module& module) {
  LocalsMover mover;
  for (llvm::Function& function : module) mover.move_those_of(function);
}

} // namespace ctlpool::pass
