#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <set>

// What a statement does, by way of all that it calls.
namespace ctlpool::mutants {

/// The function that this very node calls, if it is a call and that function is known.
inline const clang::FunctionDecl* callee_of(const clang::Stmt& node) {
  if (const auto* call = llvm::dyn_cast<clang::CallExpr>(&node)) return call->getDirectCallee();
  if (const auto* made = llvm::dyn_cast<clang::CXXConstructExpr>(&node))
    return made->getConstructor();
  return nullptr;
}

/// Finds operations in the engine's sense: locks, atomic accesses, waits, notifies and the rest.
class OperationSearch {
public:
  bool finds_one_in(const clang::Stmt* node) {
    if (node == nullptr || llvm::isa<clang::LambdaExpr>(node)) return false; // until it is called
    const clang::FunctionDecl* const callee = callee_of(*node);
    if (callee != nullptr ? finds_one_in(*callee) : calls_through_pointer(*node)) return true;
    return llvm::any_of(node->children(),
                        [this](const auto* child) { return finds_one_in(child); });
  }

private:
  static bool calls_through_pointer(const clang::Stmt& node) {
    const auto* const call = llvm::dyn_cast<clang::CallExpr>(&node);
    return call != nullptr && !call->isInstantiationDependent() &&
           !llvm::isa<clang::CXXPseudoDestructorExpr>(call->getCallee());
  }

  bool finds_one_in(const clang::FunctionDecl& function) {
    if (!seen_.insert(&function).second) return false;
    if (function.getNameAsString().starts_with("ctlpool_sched_")) return true;
    if (const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function)) {
      const llvm::StringRef owner = method->getParent()->getName();
      // A virtual call, like one through a pointer, may run a user's code.
      if (method->isVirtual() && !method->getParent()->isInStdNamespace()) return true;
      if (owner == "atomic" || owner == "__atomic_base")
        return !llvm::isa<clang::CXXConstructorDecl>(method);
    }
    return finds_one_in(function.getBody());
  }

  std::set<const clang::FunctionDecl*> seen_;
};

inline bool performs_operation(const clang::Stmt& statement) {
  return OperationSearch().finds_one_in(&statement);
}

/// Whether all that it does is to use the empty hooks of a platform, such as a prefetch. No edit of
/// such a statement changes what a model does.
inline bool is_empty_hook(const clang::Stmt* statement) {
  if (statement == nullptr) return true;
  if (const auto* block = llvm::dyn_cast<clang::CompoundStmt>(statement))
    return llvm::all_of(block->body(), is_empty_hook);
  if (const auto* choice = llvm::dyn_cast<clang::IfStmt>(statement))
    return !choice->isConstexpr() && !performs_operation(*choice->getCond()) &&
           is_empty_hook(choice->getThen()) && is_empty_hook(choice->getElse());
  if (const auto* loop = llvm::dyn_cast<clang::ForStmt>(statement))
    return loop->getInit() != nullptr && is_empty_hook(loop->getBody());
  if (const auto* declaration = llvm::dyn_cast<clang::DeclStmt>(statement)) {
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(*declaration->decl_begin());
    const auto* const type = variable ? variable->getType()->getAsCXXRecordDecl() : nullptr;
    return type != nullptr && type->hasDefinition() && type->isEmpty() && type->isTrivial();
  }
  const auto* const expression = llvm::dyn_cast<clang::Expr>(statement);
  const clang::FunctionDecl* const callee =
      expression != nullptr ? callee_of(*expression->IgnoreImplicit()) : nullptr;
  return callee != nullptr && callee->hasBody() && callee->getReturnType()->isVoidType() &&
         !callee->isVirtualAsWritten() && !performs_operation(*statement) &&
         is_empty_hook(callee->getBody());
}

} // namespace ctlpool::mutants
