#include "front_end/note_writer.hpp"

#include <clang/AST/Attr.h>

namespace ctlpool::front_end {

using clang::Expr;
using clang::QualType;

bool is_a_note(const Expr& expression) {
  const auto* const call = llvm::dyn_cast<clang::CallExpr>(&expression);
  const clang::FunctionDecl* const callee = call != nullptr ? call->getDirectCallee() : nullptr;
  return callee != nullptr && callee->getIdentifier() != nullptr &&
         callee->getName() == llvm::StringRef(support::note_function);
}

Slot slot_of(const clang::Stmt* child, clang::Stmt& parent) {
  return *std::find(parent.child_begin(), parent.child_end(), child);
}

void NoteWriter::wrap(Slot slot, const Note& note) {
  Expr* const original = expression_in(slot);
  slot = original->isGLValue()
             ? through(note_on(address_of(original), note), original->getType(), *original)
             : note_on(original, note);
}

void NoteWriter::wrap_unaligned(Slot object, const Note& note) {
  Expr* const original = expression_in(object);
  auto* const alias =
      clang::TypedefDecl::Create(context, context.getTranslationUnitDecl(), {}, {}, nullptr,
                                 context.getTrivialTypeSourceInfo(original->getType()));
  alias->addAttr(clang::AlignedAttr::CreateImplicit(context, true, number(1, {}), {}));
  const QualType type = context.getTypedefType(alias);
  Expr* const address = cast(address_of(original), context.getPointerType(type), clang::CK_NoOp);
  object = through(note_on(address, note), type, *original);
}

Expr* NoteWriter::about(clang::VarDecl& variable, const Note& note) {
  return note_on(address_of(new (context) clang::DeclRefExpr(
                     context, &variable, false, variable.getType().getNonReferenceType(),
                     clang::VK_LValue, variable.getLocation())),
                 note);
}

Expr* NoteWriter::before(Expr* first, Expr* second) {
  return clang::BinaryOperator::Create(context, first, second, clang::BO_Comma, second->getType(),
                                       second->getValueKind(), second->getObjectKind(),
                                       second->getExprLoc(), {});
}

clang::VarDecl* NoteWriter::hidden_variable(Expr* value, const clang::VarDecl& beside) {
  auto* const hidden = clang::VarDecl::Create(
      context, const_cast<clang::DeclContext*>(beside.getDeclContext()), beside.getLocation(),
      beside.getLocation(), nullptr, value->getType(), nullptr, clang::SC_None);
  hidden->setInit(value);
  hidden->setImplicit();
  hidden->addAttr(clang::NoDebugAttr::CreateImplicit(context));
  return hidden;
}

void NoteWriter::add_tag(clang::Decl& declaration, llvm::StringRef tag) {
  declaration.addAttr(clang::BTFDeclTagAttr::CreateImplicit(context, tag));
}

Expr* NoteWriter::note_on(Expr* pointer, const Note& note) {
  const clang::SourceLocation place = pointer->getExprLoc();
  return call(support::note_function, pointer->getType(),
              {pointer, number(detail_for(note.kind), place), number(note.detail, place),
               carrier_of(note.type, place), carrier_of(note.owner, place)},
              place);
}

Expr* NoteWriter::address_of(Expr* object) {
  return clang::UnaryOperator::Create(context, object, clang::UO_AddrOf,
                                      context.getPointerType(object->getType()), clang::VK_PRValue,
                                      clang::OK_Ordinary, object->getExprLoc(), false, {});
}

Expr* NoteWriter::through(Expr* pointer, QualType type, const Expr& original) {
  return clang::UnaryOperator::Create(context, pointer, clang::UO_Deref, type,
                                      original.getValueKind(), clang::OK_Ordinary,
                                      original.getExprLoc(), false, {});
}

Expr* NoteWriter::carrier_of(QualType type, clang::SourceLocation place) {
  if (type.isNull() || type->isVariablyModifiedType())
    return cast(number(0, place), context.VoidPtrTy, clang::CK_NullToPointer);
  return cast(call(support::type_function, context.getPointerType(type), {}, place),
              context.VoidPtrTy, clang::CK_BitCast);
}

Expr* NoteWriter::number(std::uint64_t value, clang::SourceLocation place) {
  return clang::IntegerLiteral::Create(context, llvm::APInt(64, value), context.UnsignedLongTy,
                                       place);
}

Expr* NoteWriter::cast(Expr* value, QualType type, clang::CastKind kind) {
  return clang::ImplicitCastExpr::Create(context, type, kind, value, nullptr, clang::VK_PRValue,
                                         {});
}

Expr* NoteWriter::call(llvm::StringRef name, QualType result, llvm::ArrayRef<Expr*> arguments,
                       clang::SourceLocation place) {
  const QualType plain = result.getCanonicalType().getUnqualifiedType();
  clang::FunctionDecl*& function =
      functions_[{name, plain.getTypePtr(), is_in_a_constexpr_function}];
  if (function == nullptr) function = declare(name, plain, arguments);
  auto* const callee = new (context)
      clang::DeclRefExpr(context, function, false, function->getType(), clang::VK_LValue, place);
  return clang::CallExpr::Create(
      context,
      cast(callee, context.getPointerType(function->getType()), clang::CK_FunctionToPointerDecay),
      arguments, result, clang::VK_PRValue, place, {});
}

/// Code generation never hears of the function, so it emits no body.
clang::FunctionDecl* NoteWriter::declare(llvm::StringRef name, QualType result,
                                         llvm::ArrayRef<Expr*> arguments) {
  llvm::SmallVector<QualType> types;
  for (const Expr* argument : arguments) types.push_back(argument->getType().getCanonicalType());
  auto* const function = clang::FunctionDecl::Create(
      context, context.getTranslationUnitDecl(), {}, {}, &context.Idents.get(name),
      context.getFunctionType(result, types, {}), nullptr, clang::SC_Extern);
  llvm::SmallVector<clang::ParmVarDecl*> parameters;
  for (const QualType type : types) {
    parameters.push_back(clang::ParmVarDecl::Create(context, function, {}, {}, nullptr, type,
                                                    nullptr, clang::SC_None, nullptr));
    parameters.back()->setScopeInfo(0, parameters.size() - 1);
  }
  function->setParams(parameters);
  function->setImplicit();
  function->addAttr(clang::AsmLabelAttr::CreateImplicit(context, name, false));
  function->addAttr(clang::NoThrowAttr::CreateImplicit(context));
  // Clang describes the result of an allocator, for the sake of heap profilers.
  if (arguments.empty()) function->addAttr(clang::MSAllocatorAttr::CreateImplicit(context));
  if (!is_in_a_constexpr_function) return function;
  Expr* const value = arguments.empty()
                          ? cast(number(0, {}), result, clang::CK_NullToPointer)
                          : cast(new (context) clang::DeclRefExpr(context, parameters[0], false,
                                                                  result, clang::VK_LValue, {}),
                                 result, clang::CK_LValueToRValue);
  function->setConstexprKind(clang::ConstexprSpecKind::Constexpr);
  function->setBody(clang::ReturnStmt::Create(context, {}, value, nullptr));
  return function;
}

} // namespace ctlpool::front_end
