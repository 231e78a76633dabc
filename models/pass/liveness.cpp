#include "pass/liveness.hpp"

#include <functional>

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/StackLifetime.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Blocks = llvm::SmallPtrSet<const llvm::BasicBlock*, 16>;

llvm::Value* only_variable_of(llvm::Instruction& instruction) {
  llvm::Value* variable = nullptr;
  for (llvm::Value* operand : instruction.operands()) {
    if (llvm::isa<llvm::Constant>(operand)) continue;
    if (variable != nullptr && variable != operand) return nullptr;
    variable = operand;
  }
  return variable;
}

bool only_computes(const llvm::Value* value) {
  return llvm::isa_and_nonnull<llvm::CmpInst, llvm::BinaryOperator, llvm::CastInst,
                               llvm::SelectInst, llvm::FreezeInst, llvm::ExtractValueInst>(value);
}

/// The blocks at whose end the value may still be used.
Blocks live_out_blocks(const llvm::Value& value, const llvm::BasicBlock& home) {
  Blocks live_out;
  llvm::SmallVector<const llvm::BasicBlock*> live_in;
  const auto mark = [&](const llvm::BasicBlock* block) {
    if (live_out.insert(block).second && block != &home) live_in.push_back(block);
  };
  for (const llvm::Use& use : value.uses()) {
    const auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
    if (const auto* const phi = llvm::dyn_cast<llvm::PHINode>(user))
      mark(phi->getIncomingBlock(use));
    else if (user->getParent() != &home) live_in.push_back(user->getParent());
  }
  while (!live_in.empty()) {
    for (const llvm::BasicBlock* predecessor : llvm::predecessors(live_in.pop_back_val()))
      mark(predecessor);
  }
  return live_out;
}

bool is_live_across(const llvm::Value& value, const llvm::CallBase& call, const Blocks& live_out) {
  const llvm::BasicBlock* const block = call.getParent();
  const auto* const definition = llvm::dyn_cast<llvm::Instruction>(&value);
  if (definition != nullptr && definition->getParent() == block && !definition->comesBefore(&call))
    return false;
  return live_out.contains(block) || llvm::any_of(value.users(), [&](const llvm::User* user) {
           const auto* const later = llvm::cast<llvm::Instruction>(user);
           return later->getParent() == block && !llvm::isa<llvm::PHINode>(later) &&
                  call.comesBefore(later);
         });
}

/// Finds the tests, made beside the value, whose branch every later use of the value lies behind.
LiveValue with_conditions(llvm::Value& value, const llvm::CallBase& call,
                          const llvm::DominatorTree& dominators) {
  LiveValue live{&value, {}};
  auto* const definition = llvm::dyn_cast<llvm::Instruction>(&value);
  if (definition == nullptr || !value.getType()->isIntegerTy()) return live;
  llvm::BasicBlock* const home = definition->getParent();
  const auto guards_all_uses = [&](const llvm::BasicBlockEdge& edge) {
    return edge.isSingleEdge() && llvm::all_of(value.uses(), [&](const llvm::Use& use) {
             const auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
             const bool is_past = user->getParent() == home && !llvm::isa<llvm::PHINode>(user) &&
                                  (call.getParent() != home || user->comesBefore(&call));
             return is_past || dominators.dominates(edge, use);
           });
  };
  for (llvm::Instruction& test : *home) {
    if (!llvm::isa<llvm::ICmpInst>(test) || !dominators.dominates(&test, &call)) continue;
    for (const llvm::User* user : test.users()) {
      const auto* const branch = llvm::dyn_cast<llvm::BranchInst>(user);
      for (unsigned side = 0; branch != nullptr && side < 2; ++side) {
        if (guards_all_uses({branch->getParent(), branch->getSuccessor(side)}))
          live.only_if.emplace_back(&test, side == 0);
      }
    }
  }
  return live;
}

/// Leaves out each value that follows from another, which is recorded whenever it would be.
void drop_derived(llvm::SmallVectorImpl<LiveValue>& values) {
  const llvm::SmallVector<LiveValue> all(values.begin(), values.end());
  llvm::erase_if(values, [&](const LiveValue& derived) {
    const auto tells_as_much = [&](const llvm::Value* value) {
      return llvm::any_of(all, [&](const LiveValue& other) {
        return other.value == value && llvm::all_of(other.only_if, [&](const auto& condition) {
                 return llvm::is_contained(derived.only_if, condition);
               });
      });
    };
    for (llvm::Value* value = derived.value; only_computes(value);) {
      value = only_variable_of(*llvm::cast<llvm::Instruction>(value));
      if (tells_as_much(value)) return true;
    }
    return false;
  });
}

/// An address in the function's own frame is fixed by the chain of call sites.
bool carries_state(const llvm::Value& value) {
  return value.getType()->isSized() &&
         !llvm::isa<llvm::AllocaInst>(value.stripInBoundsConstantOffsets());
}

/// An object that is alive at a call on some paths is hashed on all. So it gets a stack slot of its
/// own, which holds zeros on the others.
void keep_zeroed_while_dead(llvm::AllocaInst& object) {
  zero_after(object, object);
  for (llvm::User* user : llvm::SmallVector<llvm::User*>(object.users())) {
    auto* const marker = llvm::cast<llvm::Instruction>(user);
    if (!marker->isLifetimeStartOrEnd()) continue;
    zero_after(*marker, object);
    marker->eraseFromParent();
  }
}

} // namespace

void hoist_tests(llvm::Function& function) {
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function))
    llvm::SimplifyInstructionsInBlock(block);
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      if (!only_computes(&instruction) || !llvm::isSafeToSpeculativelyExecute(&instruction))
        continue;
      llvm::Value* const variable = only_variable_of(instruction);
      if (variable == nullptr || llvm::isa<llvm::InvokeInst>(variable)) continue;
      auto* const definition = llvm::dyn_cast<llvm::Instruction>(variable);
      const auto place = definition != nullptr
                             ? definition->getInsertionPointAfterDef()
                             : function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
      if (!place || &**place == &instruction) continue;
      instruction.moveBefore(&**place);
      instruction.dropPoisonGeneratingFlags();
    }
  }
}

llvm::DenseMap<llvm::CallBase*, Live> live_across(llvm::Function& function,
                                                  llvm::ArrayRef<llvm::CallBase*> calls) {
  llvm::DenseMap<llvm::CallBase*, Live> live;
  const llvm::DominatorTree dominators(function);
  const auto add_value = [&](llvm::Value& value, const llvm::BasicBlock& home) {
    if (!carries_state(value)) return;
    const Blocks live_out = live_out_blocks(value, home);
    for (llvm::CallBase* call : calls) {
      if (!is_live_across(value, *call, live_out)) continue;
      // The members of an object say no more than its address does.
      llvm::Value* const object = value.stripInBoundsConstantOffsets();
      if (!llvm::is_contained(llvm::map_range(live[call].values, std::mem_fn(&LiveValue::value)),
                              object))
        live[call].values.push_back(with_conditions(*object, *call, dominators));
    }
  };
  for (llvm::Argument& argument : function.args()) {
    add_value(argument, function.getEntryBlock());
    if (!argument.hasByValAttr()) continue;
    for (llvm::CallBase* call : calls) live[call].objects.push_back(&argument);
  }
  llvm::SmallVector<llvm::AllocaInst*> objects;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    add_value(instruction, *instruction.getParent());
    auto* const object = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    if (object != nullptr && object->isStaticAlloca()) objects.push_back(object);
  }

  for (llvm::CallBase* call : calls) drop_derived(live[call].values);

  llvm::StackLifetime may(function, objects, llvm::StackLifetime::LivenessType::May);
  llvm::StackLifetime must(function, objects, llvm::StackLifetime::LivenessType::Must);
  may.run();
  must.run();
  llvm::SmallSetVector<llvm::AllocaInst*, 4> sometimes_alive;
  for (llvm::CallBase* call : calls) {
    for (llvm::AllocaInst* object : objects) {
      if (!may.isReachable(call) || !may.isAliveAfter(object, call)) continue;
      live[call].objects.push_back(object);
      if (!must.isAliveAfter(object, call)) sometimes_alive.insert(object);
    }
  }
  for (llvm::AllocaInst* object : sometimes_alive) keep_zeroed_while_dead(*object);
  return live;
}

} // namespace ctlpool::pass
