#include "front_end/parts.hpp"

#include <clang/AST/ExprCXX.h>

#include "front_end/initial_pointers.hpp"

namespace ctlpool::front_end {
namespace {

using support::Length;

void note_global(NoteWriter& writer, Slot slot, clang::ValueDecl* declaration,
                 clang::NonOdrUseReason use) {
  auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
  if (variable == nullptr || !variable->hasGlobalStorage() ||
      variable->getType()->isReferenceType())
    return;
  const bool has_parts = variable->getType()->isRecordType() || variable->getType()->isArrayType();
  // Only in memory do its pointers have bounds.
  if (variable->getType().isConstant(writer.context) && llvm::isa<clang::DeclRefExpr>(slot) &&
      !initial_pointers_of(*variable).empty()) {
    slot = new (writer.context)
        clang::DeclRefExpr(writer.context, variable, false, expression_in(slot)->getType(),
                           clang::VK_LValue, expression_in(slot)->getExprLoc());
  } else if (!has_parts || use != clang::NOUR_None) {
    return;
  }
  writer.wrap(slot, {NoteKind::global});
}

bool is_a_row_without_a_subscript(const clang::Expr& array) {
  if (const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(&array))
    return name->getDecl()->getType()->isReferenceType();
  if (const auto* const member = llvm::dyn_cast<clang::MemberExpr>(&array))
    return member->getMemberDecl()->getType()->isReferenceType();
  const auto* const star = llvm::dyn_cast<clang::UnaryOperator>(&array);
  return llvm::isa<clang::CallExpr>(array) ||
         (star != nullptr && star->getOpcode() == clang::UO_Deref &&
          !is_a_note(*star->getSubExpr()));
}

/// A variable stands for its first value.
const clang::Expr& value_of_length(const clang::Expr& length) {
  const clang::Expr* const bare = length.IgnoreParenCasts();
  const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(bare);
  const auto* const variable =
      name != nullptr ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
  return variable != nullptr && !llvm::isa<clang::ParmVarDecl>(variable) && variable->hasInit()
             ? *variable->getInit()->IgnoreParenCasts()
             : *bare;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the expression
bool has_a_size_or_an_address(const clang::Stmt* part) {
  const auto* const sign = llvm::dyn_cast_or_null<clang::UnaryOperator>(part);
  return llvm::isa_and_nonnull<clang::Expr>(part) && !llvm::isa<clang::CallExpr>(part) &&
         (llvm::isa<clang::UnaryExprOrTypeTraitExpr, clang::OffsetOfExpr>(part) ||
          (sign != nullptr && sign->getOpcode() == clang::UO_AddrOf) ||
          llvm::any_of(part->children(), has_a_size_or_an_address));
}

Length meaning_of(const clang::Expr& length, clang::QualType member,
                  const clang::ASTContext& context) {
  const auto* const size = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&length);
  if (size != nullptr && size->getTypeOfArgument()->isScalarType() &&
      context.getTypeSize(size->getTypeOfArgument()) > context.getTypeSize(member))
    return Length::of_a_wider_scalar;
  return llvm::isa<clang::OffsetOfExpr, clang::BinaryOperator>(length) &&
                 has_a_size_or_an_address(&length)
             ? Length::of_a_run
             : Length::unknown;
}

void note_lengths(NoteWriter& writer, clang::CallExpr& call) {
  for (const clang::Expr* argument : call.arguments()) {
    const auto* const sign = llvm::dyn_cast<clang::UnaryOperator>(argument->IgnoreParenCasts());
    if (sign == nullptr || sign->getOpcode() != clang::UO_AddrOf || !argument->isPRValue() ||
        !argument->getType()->isPointerType() ||
        !llvm::isa<clang::MemberExpr>(sign->getSubExpr()->IgnoreParens()) ||
        sign->getSubExpr()->getType()->isIncompleteType())
      continue;
    for (const clang::Expr* length : call.arguments()) {
      if (!length->getType()->isIntegerType()) continue;
      const Length meaning =
          meaning_of(value_of_length(*length), sign->getSubExpr()->getType(), writer.context);
      if (meaning == Length::unknown) continue;
      writer.wrap(slot_of(argument, call),
                  {.kind = NoteKind::member_in_a_call, .detail = detail_for(meaning)});
      break;
    }
  }
}

} // namespace

clang::Expr* part_that_is_bound_to(clang::Stmt& expression) {
  using namespace clang;
  auto* const name = llvm::dyn_cast<DeclRefExpr>(&expression);
  auto* const reference = name != nullptr && name->isNonOdrUse() == NOUR_Constant
                              ? llvm::dyn_cast<VarDecl>(name->getDecl())
                              : nullptr;
  Expr* const value = reference != nullptr && reference->getType()->isReferenceType()
                          ? reference->getInit()
                          : nullptr;
  // A full expression has a temporary, which must not be made again.
  return value != nullptr && !llvm::isa<FullExpr>(value) &&
                 llvm::isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, UnaryOperator>(
                     value->IgnoreParenCasts())
             ? value
             : nullptr;
}

void note_global_name(NoteWriter& writer, Slot expression) {
  if (auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(expression))
    note_global(writer, expression, name->getDecl(), name->isNonOdrUse());
  else if (auto* const member = llvm::dyn_cast<clang::MemberExpr>(expression))
    note_global(writer, expression, member->getMemberDecl(), member->isNonOdrUse());
}

void note_parts(NoteWriter& writer, clang::Expr& expression) {
  if (auto* const call = llvm::dyn_cast<clang::CallExpr>(&expression)) note_lengths(writer, *call);
  auto* const cast = llvm::dyn_cast<clang::ImplicitCastExpr>(&expression);
  if (cast != nullptr && cast->getCastKind() == clang::CK_ArrayToPointerDecay &&
      cast->getSubExpr()->getType()->isConstantArrayType() &&
      is_a_row_without_a_subscript(*cast->getSubExpr()->IgnoreParens()))
    writer.wrap(*cast->child_begin(), {NoteKind::row});
}

} // namespace ctlpool::front_end
