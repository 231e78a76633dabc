#include "pass/row_bounds.hpp"

#include <llvm/IR/Operator.h>

#include "engine/cached/base/member_extent.hpp"
#include "pass/declarations.hpp"
#include "pass/member_markers.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

struct Row {
  llvm::ArrayType* type;
  /// Then the address of its first element is the usual way to walk all the rows.
  bool may_be_the_first;
};

/// One just past the last is only the end of a walk.
std::optional<Row> row_at(const llvm::Value* address) {
  const auto* const step = llvm::dyn_cast<llvm::GEPOperator>(address);
  auto* const type = step != nullptr && !field_named_by(step)
                         ? llvm::dyn_cast<llvm::ArrayType>(step->getResultElementType())
                         : nullptr;
  if (type == nullptr) return std::nullopt;
  const auto* const matrix = step->getNumIndices() == 2
                                 ? llvm::dyn_cast<llvm::ArrayType>(step->getSourceElementType())
                                 : nullptr;
  const auto* const index =
      llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(step->getNumOperands() - 1));
  if (index != nullptr && matrix != nullptr && index->equalsInt(matrix->getNumElements()))
    return std::nullopt;
  return Row{type, index != nullptr && index->isZero()};
}

/// Whether it is read from a variable that is declared as a pointer or a reference to an array.
bool points_to_an_array(const llvm::Value* address) {
  const llvm::DIType* const type = declared_type_at(address);
  return llvm::isa<llvm::LoadInst>(address) && element_of(type) != type;
}

/// A row with no step of its own, which only the step to an element shows.
std::optional<Row> row_entered_by(const llvm::Use& use) {
  const auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(use.getUser());
  auto* const type = element != nullptr && element->getNumIndices() == 2
                         ? llvm::dyn_cast<llvm::ArrayType>(element->getSourceElementType())
                         : nullptr;
  if (type == nullptr || type->getNumElements() <= 1) return std::nullopt;
  const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(use);
  const bool starts_a_global = global != nullptr && global->getValueType()->isArrayTy() &&
                               global->getValueType()->getArrayElementType() == type;
  return starts_a_global || points_to_an_array(use) ? std::optional(Row{type, true}) : std::nullopt;
}

void give_bounds_of_row(llvm::Use& use, llvm::ArrayType* row) {
  pass_through_marker(
      use, extent_of_array(row, llvm::cast<llvm::Instruction>(use.getUser())->getDataLayout()) |
               engine::cached::of_a_row);
}

/// An element that is accessed on the spot has its index tested instead.
void mark_row(llvm::Use& use, Row row) {
  if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
      call != nullptr && call->isArgOperand(&use) &&
      call->getParamDereferenceableBytes(use.getOperandNo()) ==
          call->getDataLayout().getTypeAllocSize(row.type))
    return give_bounds_of_row(use, row.type);
  const auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(use.getUser());
  if (element == nullptr || element->getSourceElementType() != row.type ||
      element->getNumIndices() != 2 || !is_more_than_accessed(*element))
    return;
  // `m[0]` and `&m[0][0]` are the same code, but for the name that clang gives the step.
  if (!row.may_be_the_first || !element->hasAllZeroIndices() ||
      element->getName().starts_with("arraydecay"))
    give_bounds_of_row(use, row.type);
}

} // namespace

bool mark_if_a_row(llvm::Use& use) {
  std::optional<Row> row = row_at(use);
  if (!row) row = row_entered_by(use);
  if (row) mark_row(use, *row);
  return row.has_value();
}

void mark_row_of_a_global(llvm::Use& use) {
  const std::optional<Row> row = row_at(use);
  if (!row) return;
  const llvm::DIBasicType* const target = declared_target_of(use);
  if (target == nullptr) return mark_row(use, *row);
  const llvm::DataLayout& layout = llvm::cast<llvm::Instruction>(use.getUser())->getDataLayout();
  if (!row->may_be_the_first &&
      target->getSizeInBits() == layout.getTypeAllocSizeInBits(row->type->getElementType()))
    give_bounds_of_row(use, row->type);
}

} // namespace ctlpool::pass
