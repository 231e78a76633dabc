#include "pass/debugger.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/CommandLine.h>

namespace ctlpool::pass {
namespace {

llvm::cl::opt<bool> keep_variables("ctlpool-keep-variables",
                                   llvm::cl::desc("Keep the places of variables, for a debugger"));

/// The one value that the record stands for, if it can be stored before `place`.
llvm::Value* value_to_copy(const llvm::DbgVariableRecord& record, const llvm::Instruction& place,
                           const llvm::DominatorTree& dominators) {
  if (record.isAddressOfVariable() || record.hasArgList() || record.isKillLocation() ||
      place.isEHPad())
    return nullptr;
  llvm::Value* const value = record.getVariableLocationOp(0);
  return dominators.dominates(value, &place) ? value : nullptr;
}

void copy_variables_of(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  llvm::SmallVector<std::pair<llvm::DbgVariableRecord*, llvm::Instruction*>> records;
  for (llvm::Instruction& place : llvm::instructions(function)) {
    for (llvm::DbgVariableRecord& record : llvm::filterDbgVars(place.getDbgRecordRange()))
      records.emplace_back(&record, &place);
  }
  llvm::DenseMap<std::pair<llvm::DebugVariable, llvm::Type*>, llvm::AllocaInst*> copies;
  for (const auto& [record, place] : records) {
    llvm::Value* const value = value_to_copy(*record, *place, dominators);
    if (value == nullptr) continue;
    llvm::AllocaInst*& copy = copies[{llvm::DebugVariable(record), value->getType()}];
    if (copy == nullptr)
      copy = new llvm::AllocaInst(value->getType(), 0, "", function.getEntryBlock().begin());
    // The store has no line, so that a breakpoint at `place` comes after it.
    llvm::IRBuilder<> builder(place);
    builder.SetCurrentDebugLocation({});
    builder.CreateStore(value, copy, /*isVolatile=*/true);
    record->replaceVariableLocationOp(value, copy);
    record->setExpression(
        llvm::DIExpression::prepend(record->getExpression(), llvm::DIExpression::DerefBefore));
  }
}

} // namespace

bool keeps_variables() { return keep_variables; }

void note_new_home(llvm::AllocaInst& local, llvm::Instruction& block) {
  for (const llvm::DbgVariableRecord* declaration : llvm::findDVRDeclares(&local)) {
    block.getParent()->insertDbgRecordAfter(
        llvm::DbgVariableRecord::createDbgVariableRecord(
            &block, declaration->getVariable(),
            llvm::DIExpression::append(declaration->getExpression(), {llvm::dwarf::DW_OP_deref}),
            declaration->getDebugLoc()),
        &block);
  }
}

void note_new_home(llvm::GlobalVariable& variable, std::uint64_t address) {
  if (!keep_variables) return;
  // LLVM writes a place only for a variable that exists, and starts from its address. So a stand-in
  // carries the description, whose expression first makes that address zero.
  llvm::Type* const byte = llvm::Type::getInt8Ty(variable.getContext());
  auto* const stand_in = new llvm::GlobalVariable(
      *variable.getParent(), byte, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
      llvm::Constant::getNullValue(byte), "ctlpool.stand_in");
  llvm::DIExpression* const home = llvm::DIExpression::get(
      variable.getContext(), {llvm::dwarf::DW_OP_constu, 0, llvm::dwarf::DW_OP_and,
                              llvm::dwarf::DW_OP_plus_uconst, address});
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> descriptions;
  variable.getDebugInfo(descriptions);
  constexpr unsigned expression_operand = 1;
  for (llvm::DIGlobalVariableExpression* description : descriptions) {
    description->replaceOperandWith(expression_operand, home);
    stand_in->addDebugInfo(description);
  }
}

void hide_from_the_debugger(llvm::GlobalVariable& variable) {
  if (!keep_variables) return;
  variable.eraseMetadata(llvm::LLVMContext::MD_dbg);
  variable.setName("");
}

void copy_variables_to_the_stack(llvm::Module& module) {
  if (!keep_variables) return;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) copy_variables_of(function);
  }
}

} // namespace ctlpool::pass
