#include "front_end/objects.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "front_end/initial_pointers.hpp"
#include "support/variadic_kinds.hpp"

namespace ctlpool::front_end {
namespace {

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
bool has_a_const_part(clang::QualType type, const clang::ASTContext& context) {
  type = context.getBaseElementType(type);
  const clang::RecordDecl* const whole = type->getAsRecordDecl();
  if (type.isConstQualified() || whole == nullptr) return type.isConstQualified();
  const auto has_one = [&](const auto& part) { return has_a_const_part(part.getType(), context); };
  const auto* const derived = llvm::dyn_cast<clang::CXXRecordDecl>(whole);
  return llvm::any_of(llvm::make_pointee_range(whole->fields()), has_one) ||
         (derived != nullptr && derived->hasDefinition() &&
          llvm::any_of(derived->bases(), has_one));
}

bool needs_a_seal(const clang::VarDecl* variable) {
  return variable != nullptr && !variable->isImplicit() && !variable->hasExternalStorage() &&
         has_a_const_part(variable->getType(), variable->getASTContext()) &&
         (variable->hasLocalStorage() || is_initialised_by_code(*variable));
}

Note has_its_value(clang::VarDecl& variable, NoteKind kind = NoteKind::initialised) {
  using support::Home;
  const clang::ASTContext& context = variable.getASTContext();
  // C leaves it open where a result is made, and may jump past the declaration.
  if (!context.getLangOpts().CPlusPlus && variable.isNRVOVariable())
    variable.setNRVOVariable(false);
  return {.kind = kind,
          .type = context.getBaseElementType(variable.getType()),
          .detail = detail_for(variable.isNRVOVariable()                 ? Home::result
                               : variable.hasGlobalStorage()             ? Home::globals
                               : llvm::isa<clang::ParmVarDecl>(variable) ? Home::parameters
                                                                         : Home::frame)};
}

/// It lives as long as the variable is in scope, which shows the pass where that ends.
clang::VarDecl* witness_of(NoteWriter& writer, clang::VarDecl& variable) {
  return writer.hidden_variable(writer.about(variable, has_its_value(variable, NoteKind::declared)),
                                variable);
}

void start_with(NoteWriter& writer, Slot body, llvm::SmallVector<clang::Stmt*> statements) {
  if (statements.empty()) return;
  statements.push_back(body);
  body = clang::CompoundStmt::Create(writer.context, statements, {}, body->getBeginLoc(),
                                     body->getEndLoc());
}

void start_with_witnesses(NoteWriter& writer, Slot body,
                          llvm::ArrayRef<clang::VarDecl*> variables) {
  llvm::SmallVector<clang::Stmt*> statements;
  for (clang::VarDecl* variable : variables) {
    if (needs_a_seal(variable))
      statements.push_back(new (writer.context)
                               clang::DeclStmt(clang::DeclGroupRef(witness_of(writer, *variable)),
                                               body->getBeginLoc(), body->getBeginLoc()));
  }
  start_with(writer, body, statements);
}

/// A handler is the first to get a name for the exception.
void note_caught_object(NoteWriter& writer, Slot handler, clang::VarDecl* reference) {
  if (reference == nullptr || !reference->getType()->isReferenceType()) return;
  const clang::QualType type = reference->getType()->getPointeeType().getUnqualifiedType();
  if (has_a_const_part(type, writer.context))
    start_with(writer, handler,
               {writer.about(*reference, {.kind = NoteKind::made,
                                          .type = type,
                                          .detail = detail_for(support::Storage::given)})});
}

template <class Statement> void note_condition_of(NoteWriter& writer, clang::Stmt* statement) {
  auto* const choice = llvm::dyn_cast<Statement>(statement);
  clang::VarDecl* const variable = choice != nullptr ? choice->getConditionVariable() : nullptr;
  if (needs_a_seal(variable) && !llvm::isa<clang::ConstantExpr>(choice->getCond()))
    choice->setCond(
        writer.before(writer.about(*variable, has_its_value(*variable)), choice->getCond()));
}

template <class... Statements>
bool declares_a_condition(const clang::Stmt* statement, const clang::Stmt* parent) {
  return ((llvm::isa_and_nonnull<Statements>(parent) &&
           llvm::cast<Statements>(parent)->getConditionVariableDeclStmt() == statement) ||
          ...);
}

void note_declarations(NoteWriter& writer, clang::DeclStmt& statement) {
  llvm::SmallVector<clang::Decl*> all;
  for (clang::Decl* declaration : statement.decls()) {
    all.push_back(declaration);
    if (auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration); needs_a_seal(variable))
      all.push_back(witness_of(writer, *variable));
  }
  statement.setDeclGroup(clang::DeclGroupRef::Create(writer.context, all.data(), all.size()));
}

/// The initialiser of a member or a default argument has one tree for all its uses.
const clang::CXXNewExpr* as_a_new_expression(const clang::Stmt* expression) {
  if (const auto* const member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(expression))
    expression = member->getExpr();
  else if (const auto* const argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(expression))
    expression = argument->getExpr();
  return llvm::dyn_cast<clang::CXXNewExpr>(expression);
}

void note_end(NoteWriter& writer, Slot object, bool has_code) {
  const clang::Expr* const expression = expression_in(object);
  const clang::QualType type =
      expression->isGLValue() ? expression->getType() : expression->getType()->getPointeeType();
  if (!type.isNull() && expression->getObjectKind() == clang::OK_Ordinary)
    writer.wrap(object, {has_code ? NoteKind::destroyed_by_a_call : NoteKind::destroyed,
                         type.getUnqualifiedType()});
}

void note_next_argument(NoteWriter& writer, clang::VAArgExpr& taking) {
  const clang::QualType type = taking.getType();
  const std::uint64_t bits = type->isIntegralOrEnumerationType() || type->isPointerType()
                                 ? writer.context.getTypeSize(type)
                                 : 0;
  if (bits == 32 || bits == 64)
    writer.wrap(*taking.child_begin(),
                {.kind = NoteKind::next_argument,
                 .detail = detail_for(bits == 32 ? support::VariadicKind::int32
                                                 : support::VariadicKind::word)});
}

} // namespace

void note_new_expression(NoteWriter& writer, Slot expression) {
  using support::Storage;
  auto* const made = const_cast<clang::CXXNewExpr*>(as_a_new_expression(expression));
  if (made == nullptr) return;
  const clang::QualType type = made->getAllocatedType();
  Storage storage = Storage::allocated;
  if (made->getOperatorNew()->isReservedGlobalPlacementOperator()) {
    storage = Storage::given;
    const std::uint64_t size = writer.context.getTypeSizeInChars(type).getQuantity();
    if (!is_a_note(*made->getPlacementArg(0)))
      writer.wrap(slot_of(made->getPlacementArg(0), *made),
                  {.kind = NoteKind::placed, .type = type, .detail = made->isArray() ? 0 : size});
  }
  writer.wrap(expression, {.kind = NoteKind::made, .type = type, .detail = detail_for(storage)});
}

void note_temporary(NoteWriter& writer, Slot expression) {
  if (!llvm::isa<clang::MaterializeTemporaryExpr, clang::CompoundLiteralExpr>(expression) ||
      !expression_in(expression)->isGLValue())
    return;
  clang::QualType type = expression_in(expression)->getType();
  // The const of a temporary may only be that of the reference which it is for.
  if (clang::Qualifiers dropped; llvm::isa<clang::MaterializeTemporaryExpr>(expression))
    type = writer.context.getUnqualifiedArrayType(type, dropped);
  writer.wrap(expression, {NoteKind::temporary, type});
}

void note_end_or_next_argument(NoteWriter& writer, clang::Expr& expression) {
  using namespace clang;
  if (llvm::isa<CXXPseudoDestructorExpr>(expression)) {
    note_end(writer, *expression.child_begin(), false);
  } else if (const auto* const member = llvm::dyn_cast<MemberExpr>(&expression)) {
    if (const auto* const destructor = llvm::dyn_cast<CXXDestructorDecl>(member->getMemberDecl()))
      note_end(writer, *expression.child_begin(), !destructor->isTrivial());
  } else if (auto* const taking = llvm::dyn_cast<VAArgExpr>(&expression)) {
    note_next_argument(writer, *taking);
  }
}

void note_variables(NoteWriter& writer, Slot statement, const clang::Stmt* parent) {
  using namespace clang;
  if (auto* const declarations = llvm::dyn_cast<DeclStmt>(statement)) {
    // These must declare one variable, so their statements have the notes.
    const auto* const loop = llvm::dyn_cast_or_null<CXXForRangeStmt>(parent);
    if ((loop == nullptr || loop->getInit() == statement) &&
        !declares_a_condition<IfStmt, WhileStmt, ForStmt, SwitchStmt>(statement, parent))
      note_declarations(writer, *declarations);
  } else if (auto* const loop = llvm::dyn_cast<CXXForRangeStmt>(statement)) {
    start_with_witnesses(writer, slot_of(loop->getBody(), *loop), {loop->getLoopVariable()});
  } else if (auto* const handler = llvm::dyn_cast<CXXCatchStmt>(statement)) {
    start_with_witnesses(writer, *handler->child_begin(), {handler->getExceptionDecl()});
    note_caught_object(writer, *handler->child_begin(), handler->getExceptionDecl());
  } else {
    note_condition_of<IfStmt>(writer, statement);
    note_condition_of<WhileStmt>(writer, statement);
    note_condition_of<ForStmt>(writer, statement);
    note_condition_of<SwitchStmt>(writer, statement);
  }
}

void note_parameters(NoteWriter& writer, const clang::FunctionDecl& function, Slot body) {
  // Either has its block first, and has to stay outermost.
  const bool has_a_block = llvm::isa<clang::CoroutineBodyStmt, clang::CXXTryStmt>(body);
  start_with_witnesses(writer, has_a_block ? *body->child_begin() : body,
                       llvm::to_vector_of<clang::VarDecl*>(function.parameters()));
}

void note_use_of_a_parameter(NoteWriter& writer, Slot expression) {
  auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(expression);
  auto* const parameter =
      name != nullptr ? llvm::dyn_cast<clang::ParmVarDecl>(name->getDecl()) : nullptr;
  if (needs_a_seal(parameter)) writer.wrap(expression, has_its_value(*parameter));
}

void note_global_variable(NoteWriter& writer, clang::VarDecl& variable) {
  for (const InitialPointer& pointer : initial_pointers_of(variable))
    writer.add_tag(variable,
                   (llvm::Twine(support::bounds_tag) + " " + llvm::Twine(pointer.offset) + " " +
                    llvm::Twine(pointer.distance) + " " + llvm::Twine(pointer.size) + " " +
                    llvm::Twine(detail_for(pointer.kind)))
                       .str());
  if (!is_initialised_by_code(variable)) return;
  writer.add_tag(variable, support::initialised_by_code_tag);
  if (!variable.isStaticLocal() && needs_a_seal(&variable))
    *variable.getInitAddress() = writer.before(
        writer.about(variable, {NoteKind::initialising, variable.getType()}), variable.getInit());
}

} // namespace ctlpool::front_end
