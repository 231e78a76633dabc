#include "front_end/accesses.hpp"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

namespace ctlpool::front_end {
namespace {

bool may_alias(clang::QualType type) {
  for (const auto* alias = type->getAs<clang::TypedefType>(); alias != nullptr;
       alias = alias->desugar()->getAs<clang::TypedefType>()) {
    if (alias->getDecl()->hasAttr<clang::MayAliasAttr>()) return true;
  }
  return type->getAsTagDecl() != nullptr && type->getAsTagDecl()->hasAttr<clang::MayAliasAttr>();
}

/// The members and subscripts that lead to an object. A note goes on its start, so that clang still
/// knows the alignment of the rest.
class Path {
public:
  /// The slot has a pointer to the object, or stands for that.
  explicit Path(Slot end) : start_(&end) {
    while (step_back()) {
    }
  }

  [[nodiscard]] Slot start() const { return *start_; }
  /// Then the object has the type that the path says.
  [[nodiscard]] bool starts_at_a_variable() const {
    const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(start());
    return llvm::isa<clang::MaterializeTemporaryExpr>(start()) ||
           (name != nullptr && !name->getDecl()->getType()->isReferenceType());
  }
  [[nodiscard]] bool can_take_a_note() const {
    const clang::Expr* const first = expression_in(start());
    return first->isGLValue() ? first->getObjectKind() == clang::OK_Ordinary
                              : first->getType()->isPointerType();
  }

  /// The innermost structure.
  clang::QualType owner;
  bool has_a_union = false;
  bool has_any_type = false;
  bool may_be_unaligned = false;

private:
  bool step_back() {
    clang::Expr* const last = expression_in(start());
    has_any_type |= may_alias(last->isGLValue() || !last->getType()->isPointerType()
                                  ? last->getType()
                                  : last->getType()->getPointeeType());
    const clang::Expr* const earlier = step_before(*last);
    if (earlier != nullptr) start_ = &slot_of(earlier, *last);
    return earlier != nullptr;
  }

  const clang::Expr* step_before(const clang::Expr& last) {
    using namespace clang;
    if (const auto* const brackets = llvm::dyn_cast<ParenExpr>(&last))
      return brackets->getSubExpr();
    if (const auto* const element = llvm::dyn_cast<ArraySubscriptExpr>(&last))
      return element->getBase();
    if (const auto* const sign = llvm::dyn_cast<UnaryOperator>(&last))
      return sign->getOpcode() == UO_Deref || sign->getOpcode() == UO_AddrOf ? sign->getSubExpr()
                                                                             : nullptr;
    if (const auto* const cast = llvm::dyn_cast<ImplicitCastExpr>(&last))
      return llvm::is_contained({CK_NoOp, CK_ArrayToPointerDecay}, cast->getCastKind())
                 ? cast->getSubExpr()
                 : nullptr;
    const auto* const member = llvm::dyn_cast<MemberExpr>(&last);
    const auto* const field =
        member != nullptr ? llvm::dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
    if (field == nullptr || field->getType()->isReferenceType()) return nullptr;
    enter(*field);
    return member->getBase();
  }

  void enter(const clang::FieldDecl& field) {
    const clang::RecordDecl& whole = *field.getParent();
    has_a_union |= whole.isUnion();
    has_any_type |= has_a_union;
    may_be_unaligned |= field.hasAttr<clang::PackedAttr>() || whole.hasAttr<clang::PackedAttr>() ||
                        whole.hasAttr<clang::MaxFieldAlignmentAttr>();
    // An array that is declared shorter than it is goes on beyond its structure.
    const auto* const array = field.getASTContext().getAsConstantArrayType(field.getType());
    const bool is_open =
        field.getType()->isIncompleteArrayType() || (array != nullptr && array->getZExtSize() <= 1);
    if (!std::exchange(has_a_member_, true) && !is_open)
      owner = field.getASTContext().getRecordType(&whole);
  }

  clang::Stmt** start_;
  bool has_a_member_ = false;
};

void note_scalar(NoteWriter& writer, Slot slot, clang::QualType type, bool is_atomic) {
  const Path path(slot);
  // Clang's own tag says all that there is to say of the others.
  const bool is_worth_it = is_atomic || type->isAtomicType() || !path.owner.isNull() ||
                           type->isPointerType() || type->isEnumeralType();
  if (is_worth_it && !path.has_any_type && !path.starts_at_a_variable() && path.can_take_a_note() &&
      !type->isIncompleteType() && !type->isCharType())
    writer.wrap(path.start(), {NoteKind::access, type.getUnqualifiedType(), path.owner});
}

void note_structure(NoteWriter& writer, Slot slot, NoteKind kind) {
  const Path path(slot);
  const Note note{kind, expression_in(slot)->getType().getUnqualifiedType()};
  if (path.has_any_type || !expression_in(slot)->isGLValue() ||
      (kind == NoteKind::copied && path.starts_at_a_variable()))
    return;
  if (path.may_be_unaligned) writer.wrap_unaligned(slot, note);
  else writer.wrap(slot, note);
}

/// Its store also writes its neighbours, with the values that they had.
void note_written_bit_field(NoteWriter& writer, Slot slot, const clang::FieldDecl& field) {
  const bool has_const_neighbours =
      llvm::any_of(field.getParent()->fields(), [](const clang::FieldDecl* other) {
        return other->isBitField() && other->getType().isConstQualified();
      });
  if (const Path path(slot); (field.isMutable() || has_const_neighbours) && path.can_take_a_note())
    writer.wrap(path.start(), {NoteKind::free_bit_field});
}

void note_object(NoteWriter& writer, Slot slot, bool is_written) {
  clang::Expr* const object = expression_in(slot);
  if (const clang::FieldDecl* const field = object->getSourceBitField()) {
    if (is_written) note_written_bit_field(writer, slot, *field);
  } else if (object->getType()->isRecordType()) {
    note_structure(writer, slot, is_written ? NoteKind::assigned : NoteKind::copied);
  } else if (object->getObjectKind() == clang::OK_Ordinary) {
    note_scalar(writer, slot, object->getType(), false);
  }
}

void note_atomic(NoteWriter& writer, clang::Expr& operation, const clang::Expr* pointer) {
  if (pointer->getType()->isPointerType())
    note_scalar(writer, slot_of(pointer, operation), pointer->getType()->getPointeeType(), true);
}

void note_accesses_of_call(NoteWriter& writer, clang::CallExpr& call) {
  const clang::FunctionDecl* const callee = call.getDirectCallee();
  if (callee == nullptr || call.getNumArgs() == 0) return;
  if (llvm::isa<clang::CXXOperatorCallExpr>(call) && callee->isTrivial()) { // an assignment
    note_structure(writer, slot_of(call.getArg(0), call), NoteKind::assigned);
    note_structure(writer, slot_of(call.getArg(1), call), NoteKind::copied);
  } else if (callee->getBuiltinID() != 0 && callee->getName().starts_with("__sync_")) {
    note_atomic(writer, call, call.getArg(0));
  } else if (const unsigned kind = callee->getMemoryFunctionKind(); llvm::is_contained(
                 {clang::Builtin::BImemcpy, clang::Builtin::BImemmove, clang::Builtin::BImempcpy},
                 kind)) {
    writer.wrap(slot_of(call.getArg(0), call), {NoteKind::bytes});
  }
}

} // namespace

void note_access(NoteWriter& writer, clang::Expr& expression) {
  using namespace clang;
  if (const auto* const cast = llvm::dyn_cast<ImplicitCastExpr>(&expression)) {
    if (cast->getCastKind() == CK_LValueToRValue)
      note_object(writer, slot_of(cast->getSubExpr(), expression), false);
  } else if (const auto* const binary = llvm::dyn_cast<BinaryOperator>(&expression)) {
    if (binary->isAssignmentOp()) note_object(writer, slot_of(binary->getLHS(), expression), true);
  } else if (const auto* const unary = llvm::dyn_cast<UnaryOperator>(&expression)) {
    if (unary->isIncrementDecrementOp())
      note_object(writer, slot_of(unary->getSubExpr(), expression), true);
  } else if (const auto* const atomic = llvm::dyn_cast<AtomicExpr>(&expression)) {
    note_atomic(writer, expression, atomic->getPtr());
  } else if (auto* const call = llvm::dyn_cast<CallExpr>(&expression)) {
    note_accesses_of_call(writer, *call);
  } else if (const auto* const copy = llvm::dyn_cast<CXXConstructExpr>(&expression)) {
    if (copy->getConstructor()->isTrivial() && copy->getNumArgs() == 1 && !copy->isElidable())
      note_structure(writer, slot_of(copy->getArg(0), expression), NoteKind::copied);
  }
}

} // namespace ctlpool::front_end
