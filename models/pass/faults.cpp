#include "pass/faults.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "pass/aliasing.hpp"
#include "pass/allocation_failures.hpp"
#include "pass/bit_vectors.hpp"
#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/destroyed_objects.hpp"
#include "pass/exit_roots.hpp"
#include "pass/initial_bounds.hpp"
#include "pass/lifetimes.hpp"
#include "pass/members.hpp"
#include "pass/new_expressions.hpp"
#include "pass/node_iterators.hpp"
#include "pass/notes.hpp"
#include "pass/null_uses.hpp"
#include "pass/overflow.hpp"
#include "pass/printf_format.hpp"
#include "pass/program.hpp"
#include "pass/seals.hpp"
#include "pass/stages.hpp"
#include "pass/variadic_calls.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;

void test_operands(llvm::BinaryOperator& operation) {
  auto* const type = llvm::dyn_cast<llvm::IntegerType>(operation.getType());
  if (type == nullptr) return;
  llvm::Value* const right = operation.getOperand(1);
  const unsigned bits = type->getBitWidth();
  if (operation.isShift())
    fail_if(Builder(&operation).CreateICmpUGE(right, llvm::ConstantInt::get(type, bits)), operation,
            "the program shifts by a negative amount, or by the width of the type or more");
  if (!operation.isIntDivRem()) return;
  fail_if(Builder(&operation).CreateIsNull(right), operation, "the program divides by zero");
  if (operation.getOpcode() != llvm::Instruction::SDiv &&
      operation.getOpcode() != llvm::Instruction::SRem)
    return;
  Builder builder(&operation);
  llvm::Value* const by_minus_one =
      builder.CreateICmpEQ(right, llvm::Constant::getAllOnesValue(type));
  if (by_minus_one == builder.getFalse()) return;
  llvm::Value* const least = builder.getInt(llvm::APInt::getSignedMinValue(bits));
  fail_if(builder.CreateAnd(by_minus_one, builder.CreateICmpEQ(operation.getOperand(0), least)),
          operation, "the program divides the least number of a type by -1");
}

/// C programs allocate more than the last member of a structure declares.
bool may_be_flexible(const llvm::GetElementPtrInst& element, const llvm::ArrayType& array) {
  if (array.getNumElements() <= 1) return true;
  bool is_last = false;
  for (const llvm::Value* part = element.getPointerOperand();;) {
    if (is_a_member_marker(part)) part = llvm::cast<llvm::User>(part)->getOperand(0);
    const auto* const member = llvm::dyn_cast<llvm::GetElementPtrInst>(part);
    if (member == nullptr || member->getNumIndices() != 2 ||
        !member->getSourceElementType()->isStructTy())
      return is_last;
    is_last = llvm::cast<llvm::ConstantInt>(member->getOperand(2))->getZExtValue() + 1 ==
              member->getSourceElementType()->getStructNumElements();
    if (!is_last) return false;
    part = member->getPointerOperand();
  }
}

/// This also sees an index that leads from one row of an array into the next.
void test_index(llvm::GetElementPtrInst& element) {
  const auto* const array = llvm::dyn_cast<llvm::ArrayType>(element.getSourceElementType());
  if (array == nullptr || element.getNumIndices() != 2) return;
  const llvm::Function& function = *element.getFunction();
  const bool is_std_array =
      function.getName().contains("__array_traits") && function.getName().contains("_S_ref");
  if (!is_std_array && (!is_accessed(&element) || may_be_flexible(element, *array))) return;
  llvm::Value* const index = element.getOperand(2);
  fail_if(Builder(&element).CreateICmpUGE(
              index, llvm::ConstantInt::get(index->getType(), array->getNumElements())),
          element, "an index lies outside its array");
}

/// Clang itself folds an undefined operation on two constants.
bool uses_a_folded_fault(const llvm::Instruction& instruction) {
  return !llvm::isa<llvm::PHINode>(instruction) &&
         llvm::any_of(instruction.operands(), [](const llvm::Use& operand) {
           return llvm::isa<llvm::PoisonValue>(operand) && operand->getType()->isIntegerTy();
         });
}

/// An argument that is passed in memory becomes a local variable of the callee.
void copy_in_callee(llvm::Argument& argument) {
  Builder builder(&argument.getParent()->getEntryBlock().front());
  llvm::AllocaInst* const copy = builder.CreateAlloca(argument.getParamByValType());
  copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
  argument.replaceAllUsesWith(copy);
  copy_declaration(argument, *copy);
  builder.SetInsertPointPastAllocas(argument.getParent());
  builder.SetCurrentDebugLocation(start_of(*argument.getParent()));
  builder.CreateMemCpy(copy, copy->getAlign(), &argument, llvm::Align(),
                       *copy->getAllocationSize(copy->getDataLayout()));
  argument.removeAttr(llvm::Attribute::ByVal);
  argument.removeAttr(llvm::Attribute::Alignment);
}

/// As __builtin_clz and __builtin_ctz do. Clang guards the other builtins that use these with a
/// choice, which for ffs() comes after an addition.
bool counts_zeros(const llvm::CallBase& call) {
  const auto is_guarded = [](const llvm::User* user) {
    return llvm::isa<llvm::SelectInst>(user) ||
           llvm::any_of(user->users(), llvm::IsaPred<llvm::SelectInst>);
  };
  return llvm::is_contained({llvm::Intrinsic::ctlz, llvm::Intrinsic::cttz},
                            call.getIntrinsicID()) &&
         call.getType()->isIntegerTy() &&
         llvm::cast<llvm::Constant>(call.getArgOperand(1))->isOneValue() &&
         llvm::none_of(call.users(), is_guarded);
}

void expose_call(llvm::CallBase& call) {
  if (auto* const assumption = llvm::dyn_cast<llvm::AssumeInst>(&call))
    return fail_if(Builder(assumption).CreateNot(assumption->getArgOperand(0)), call,
                   "the program tells the compiler to assume what is false");
  if (counts_zeros(call))
    return fail_if(Builder(&call).CreateIsNull(call.getArgOperand(0)), call,
                   "the program counts the leading or trailing zeros of 0");
  if (const auto format = printf_format_of(call)) {
    fail_if(Builder(&call).getInt1(format->types.size() > format->arguments.size()), call,
            support::too_few_to_print);
    fail_if(Builder(&call).getInt1(!format->fits_arguments()), call, support::wrong_kind_to_print);
  }
  const auto* const callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  if (call.isInlineAsm() || (callee != nullptr && callee->isDeclaration())) return;
  call.removeFnAttr(llvm::Attribute::Memory);
  for (unsigned index = 0; index < call.getFunctionType()->getNumParams(); ++index)
    call.removeParamAttr(index, llvm::Attribute::ByVal);
}

/// A copy is no use of the value, and only bytes that are written as something else can be wrong.
void test_bool(llvm::LoadInst& load) {
  const auto* const variable = llvm::dyn_cast<llvm::AllocaInst>(load.getPointerOperand());
  const auto* const truth =
      load.hasOneUse() ? llvm::dyn_cast<llvm::TruncInst>(load.user_back()) : nullptr;
  if (truth == nullptr || !truth->getType()->isIntegerTy(1) ||
      !load.hasMetadata(llvm::LLVMContext::MD_range) || !load.getType()->isIntegerTy(8) ||
      (variable != nullptr && llvm::isAllocaPromotable(variable)) ||
      llvm::all_of(truth->users(),
                   [](const llvm::User* user) { return user->getType()->isIntegerTy(8); }))
    return;
  CheckBuilder builder(load.getNextNode());
  builder.SetCurrentDebugLocation(load.getDebugLoc());
  builder.check("ctlpool_check_bool", {builder.CreateZExt(&load, builder.getInt32Ty())});
}

/// They have told a row from its first element, and one member from another.
void drop_names_of_values(llvm::Function& function) {
  for (llvm::Argument& parameter : function.args()) parameter.setName("");
  for (llvm::BasicBlock& block : function) {
    block.setName("");
    for (llvm::Instruction& instruction : block) instruction.setName("");
  }
}

void expose_faults_of_objects(llvm::Module& module) {
  seal_const_variables(module);
  for (llvm::Function& function : module) {
    if (is_under_test(function)) mark_null_uses(function);
  }
  const llvm::SmallVector<llvm::Function*> users_of_containers = mark_destroyed_objects(module);
  mark_access_types(module);
  erase_notes(module);
  mark_members(module);
  for (llvm::Function* function : users_of_containers) keep_out_of_spare_storage(*function);
  check_node_iterators(module);
  check_bit_vectors(module);
  keep_roots_for_exit(module);
  for (llvm::Function& function : module) {
    drop_names_of_values(function);
    mark_end_of_object(function);
    move_coroutine_locals(function);
    if (is_library_file(file_of(function))) continue;
    for (llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(function)) test_bool(*load);
  }
}

} // namespace

void fail_if(llvm::Value* condition, llvm::Instruction& before, llvm::StringRef message) {
  if (const auto* const known = llvm::dyn_cast<llvm::Constant>(condition);
      known != nullptr && known->isNullValue())
    return;
  Builder builder(llvm::SplitBlockAndInsertIfThen(condition, &before, true));
  builder.SetCurrentDebugLocation(before.getDebugLoc());
  emit(builder, "ctlpool_misused", {builder.CreateGlobalString(message)})->setDoesNotReturn();
}

bool is_accessed(const llvm::User* address) { // NOLINT(misc-no-recursion): as deep as the type
  return llvm::any_of(address->users(), [&](const llvm::User* user) {
    const auto* const member = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
    return llvm::getLoadStorePointerOperand(user) == address ||
           (((member != nullptr && member->getNumIndices() == 2) || is_a_member_marker(user)) &&
            is_accessed(user));
  });
}

void expose_faults(llvm::Module& module) {
  move_pointers_out_of_constants(module);
  number_owners(module);
  mark_new_expressions(module);
  seal_allocated_objects(module);
  for (llvm::Function& function : module) {
    mark_overflows(function);
    check_arguments_taken(function);
    for (llvm::Argument& argument : function.args()) {
      if (!function.isDeclaration() && argument.hasByValAttr()) copy_in_callee(argument);
    }
  }
  // A scenario names the failures that it wants.
  if (is_a_users_program(module)) let_allocations_fail(module);
  expose_faults_of_objects(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    function.removeFnAttr(llvm::Attribute::Memory);
    for (llvm::Instruction* instruction : all_of_kind<llvm::Instruction>(function)) {
      if (uses_a_folded_fault(*instruction))
        fail_if(llvm::ConstantInt::getTrue(module.getContext()), *instruction,
                "the program divides by zero, or does other undefined arithmetic on constants");
      else if (auto* const operation = llvm::dyn_cast<llvm::BinaryOperator>(instruction))
        test_operands(*operation);
      else if (auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(instruction))
        test_index(*element);
      else if (auto* const call = llvm::dyn_cast<llvm::CallBase>(instruction)) expose_call(*call);
    }
  }
}

} // namespace ctlpool::pass
