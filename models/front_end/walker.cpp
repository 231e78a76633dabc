#include "front_end/walker.hpp"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include "front_end/accesses.hpp"
#include "front_end/initial_pointers.hpp"
#include "front_end/objects.hpp"
#include "front_end/parts.hpp"

namespace ctlpool::front_end {
namespace {

/// It has no code, or clang relies on its shape.
bool has_to_stay(const clang::Stmt& code, const clang::ASTContext& context) {
  using namespace clang;
  const auto* const call = llvm::dyn_cast<CallExpr>(&code);
  return llvm::isa<ConstantExpr, UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, CXXTypeidExpr,
                   PseudoObjectExpr, AsmStmt>(code) ||
         (call != nullptr && (call->isUnevaluatedBuiltinCall(context) || is_a_note(*call)));
}

/// Clang takes the temporary out of these, and needs to find it there.
bool needs_a_bare_temporary(const clang::Stmt* parent) {
  const auto* const copy = llvm::dyn_cast_or_null<clang::CXXConstructExpr>(parent);
  return (copy != nullptr && copy->isElidable()) ||
         llvm::isa_and_nonnull<clang::CoroutineSuspendExpr, clang::CXXStdInitializerListExpr>(
             parent);
}

} // namespace

void Walker::walk_function(clang::FunctionDecl& function, bool is_the_users) {
  clang::Stmt* body = function.getBody();
  if (body == nullptr || !seen_.insert(&function).second) return;
  const auto* const method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  is_the_users_ = is_the_users;
  // Every lambda is constexpr that can be.
  writer_.is_in_a_constexpr_function =
      function.isConstexpr() && (method == nullptr || !method->getParent()->isLambda());
  if (auto* const constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function))
    walk_initialisers(*constructor);
  walk(body, nullptr);
  if (!is_the_users || function.isDefaulted()) return;
  note_parameters(writer_, function, body);
  function.setBody(body);
}

void Walker::walk_global(clang::VarDecl& variable) {
  if (!seen_.insert(&variable).second) return;
  if (!variable.isStaticLocal()) {
    is_the_users_ = true;
    writer_.is_in_a_constexpr_function = false;
  }
  if (is_initialised_by_code(variable)) walk(*variable.getInitAddress(), nullptr);
  else find_lambdas(variable.getInit());
  note_global_variable(writer_, variable);
}

void Walker::walk_initialisers(clang::CXXConstructorDecl& constructor) {
  is_before_the_body_ = true;
  for (clang::CXXCtorInitializer*& initialiser : constructor.inits()) {
    // Clang copies runs of members at once, if it recognises the tree that it has made.
    if (constructor.isDefaulted() && constructor.isCopyOrMoveConstructor()) break;
    clang::Stmt* value = initialiser->getInit();
    walk(value, nullptr);
    if (value == initialiser->getInit()) continue;
    const auto for_member = [&](auto* member) {
      return new (writer_.context) clang::CXXCtorInitializer(
          writer_.context, member, initialiser->getMemberLocation(), initialiser->getLParenLoc(),
          expression_in(value), initialiser->getRParenLoc());
    };
    if (initialiser->isMemberInitializer()) initialiser = for_member(initialiser->getMember());
    else if (initialiser->isIndirectMemberInitializer())
      initialiser = for_member(initialiser->getIndirectMember());
  }
  is_before_the_body_ = false;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the code
void Walker::walk(Slot slot, const clang::Stmt* parent) {
  if (slot == nullptr || has_to_stay(*slot, writer_.context)) return;
  if (clang::Expr* const part = is_the_users_ ? part_that_is_bound_to(*slot) : nullptr) {
    walk(slot = part, parent);
    return writer_.wrap(slot, {NoteKind::global}); // so that no note goes into the shared tree
  }
  clang::Stmt* const code = slot;
  const bool is_new = seen_.insert(code).second;
  if (is_new) walk_inside(*code);
  if (is_new && is_the_users_) note_operands(slot, parent);
  // Each of these puts another expression into the slot, or does nothing.
  note_new_expression(writer_, slot);
  if (!is_the_users_) return;
  if (slot == code && !needs_a_bare_temporary(parent)) note_temporary(writer_, slot);
  if (slot == code && is_before_the_body_) note_use_of_a_parameter(writer_, slot);
  if (slot == code) note_global_name(writer_, slot);
}

void Walker::note_operands(Slot slot, const clang::Stmt* parent) {
  auto* const expression = llvm::dyn_cast<clang::Expr>(slot);
  if (expression == nullptr) return note_variables(writer_, slot, parent);
  note_parts(writer_, *expression);
  note_access(writer_, *expression);
  note_end_or_next_argument(writer_, *expression);
}

/// The root of a tree that others share has no slot of its own.
void Walker::walk_shared(clang::Stmt* root) { walk(root, nullptr); }

void Walker::walk_inside(clang::Stmt& code) {
  using namespace clang;
  if (auto* const statement = llvm::dyn_cast<DeclStmt>(&code)) return walk_declarations(*statement);
  if (auto* const member = llvm::dyn_cast<CXXDefaultInitExpr>(&code))
    return walk_shared(member->getExpr());
  if (auto* const argument = llvm::dyn_cast<CXXDefaultArgExpr>(&code))
    return walk_shared(argument->getExpr());
  if (auto* const wait = llvm::dyn_cast<CoroutineSuspendExpr>(&code))
    return walk(slot_of(wait->getCommonExpr(), code), &code);
  if (llvm::isa<CoroutineBodyStmt>(code)) return walk(*code.child_begin(), &code);
  if (auto* const lambda = llvm::dyn_cast<LambdaExpr>(&code)) {
    for (const Expr* capture : lambda->capture_inits()) {
      if (capture != nullptr) walk(slot_of(capture, code), &code);
    }
    return lambdas.push_back(lambda->getCallOperator());
  }
  if (auto* const list = llvm::dyn_cast<InitListExpr>(&code)) walk_shared(list->getArrayFiller());
  for (Slot child : code.children()) walk(child, &code);
}

void Walker::walk_declarations(clang::DeclStmt& statement) {
  for (clang::Decl* declaration : statement.decls()) {
    auto* const variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable == nullptr || !variable->hasInit()) continue;
    // No code gives it its value, so only as a global can its pointers have bounds.
    if (is_the_users_ && variable->isConstexpr() && !initial_pointers_of(*variable).empty())
      variable->setStorageClass(clang::SC_Static);
    if (variable->hasGlobalStorage()) {
      if (is_the_users_) walk_global(*variable);
    } else if (variable->isConstexpr()) {
      find_lambdas(variable->getInit());
    } else {
      walk(*variable->getInitAddress(), &statement);
      // This drops the value that clang may have worked out, and would use without the notes.
      if (!variable->mightBeUsableInConstantExpressions(writer_.context))
        variable->setInit(variable->getInit());
    }
    if (const auto* const whole = llvm::dyn_cast<clang::DecompositionDecl>(variable)) {
      for (const clang::BindingDecl* binding : whole->bindings())
        walk_shared(binding->getBinding());
    }
  }
}

/// In a constant, for which there is no code.
void Walker::find_lambdas(clang::Stmt* constant) {
  if (const auto* const lambda = llvm::dyn_cast_or_null<clang::LambdaExpr>(constant)) {
    lambdas.push_back(lambda->getCallOperator());
  } else if (constant != nullptr) {
    for (clang::Stmt* part : constant->children()) find_lambdas(part);
  }
}
// NOLINTEND(misc-no-recursion)

} // namespace ctlpool::front_end
