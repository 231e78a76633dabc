#include "pass/row_bounds.hpp"

#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/member_markers.hpp"
#include "pass/notes.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

struct Row {
  llvm::ArrayType* type;
  /// Then the address of its first element is the usual way to walk all the rows.
  bool may_be_the_first;
};

/// `m[0]` and `&m[0][0]` are the same code, but for the name that clang gives the last step.
bool is_a_decay(const llvm::GetElementPtrInst& step) {
  return step.getName().starts_with("arraydecay");
}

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

/// A row with no step of its own, which only the step to an element shows.
std::optional<Row> row_entered_by(const llvm::Use& use) {
  const auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(use.getUser());
  auto* const type = element != nullptr && element->getNumIndices() == 2
                         ? llvm::dyn_cast<llvm::ArrayType>(element->getSourceElementType())
                         : nullptr;
  if (type == nullptr || type->getNumElements() <= 1) return std::nullopt;
  return note_on(*element, NoteKind::row) ? std::optional(Row{type, true}) : std::nullopt;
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
  if (!row.may_be_the_first || !element->hasAllZeroIndices() || is_a_decay(*element))
    give_bounds_of_row(use, row.type);
}

bool leads_to_the_first(const llvm::GetElementPtrInst& element) {
  using namespace llvm::PatternMatch;
  return element.hasAllZeroIndices() || match(element.getOperand(1), m_Mul(m_Zero(), m_Value()));
}

/// The subscript of a matrix of variable size is a product with the length of a row, to which clang
/// gives no name, unlike a product of the program's.
void mark_row_of_variable_length(llvm::Use& use) {
  const auto* const row = llvm::dyn_cast<llvm::GetElementPtrInst>(use);
  const auto* const product = row != nullptr && row->getName().starts_with("arrayidx")
                                  ? llvm::dyn_cast<llvm::BinaryOperator>(row->getOperand(1))
                                  : nullptr;
  if (product == nullptr || product->getOpcode() != llvm::Instruction::Mul || product->hasName())
    return;
  const auto* const index = llvm::dyn_cast<llvm::Constant>(product->getOperand(0));
  const auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(use.getUser());
  if (element == nullptr ? declared_target_of(use) == nullptr
                         : index != nullptr && index->isNullValue() && leads_to_the_first(*element))
    return;
  CheckBuilder builder(place_of(use));
  llvm::Type* const type = row->getSourceElementType();
  llvm::Value* const size = builder.CreateMul(
      product->getOperand(1), builder.getInt64(row->getDataLayout().getTypeAllocSize(type)));
  const std::uint64_t flags =
      engine::cached::of_a_row | (type->isIntegerTy(CHAR_BIT) ? engine::cached::holds_bytes : 0);
  llvm::Value* const extent = builder.CreateSelect(
      builder.CreateICmpULE(size, builder.getInt64(engine::cached::member_size_mask)),
      builder.CreateOr(size, flags), builder.getInt64(0));
  use.set(emit_marker(*place_of(use), use, extent, has_a_fixed_size));
}

} // namespace

bool mark_if_a_row(llvm::Use& use) {
  mark_row_of_variable_length(use);
  std::optional<Row> row = row_at(use);
  if (!row) row = row_entered_by(use);
  if (row) mark_row(use, *row);
  return row.has_value();
}

} // namespace ctlpool::pass
