#pragma once

#include <llvm/ADT/DenseSet.h>

#include "front_end/note_writer.hpp"

namespace ctlpool::front_end {

/// Goes through the code that clang will emit, and gives it its notes.
class Walker {
public:
  explicit Walker(clang::ASTContext& context) : writer_(context) {}

  /// Of a function that is not the user's, only the new-expressions get notes.
  void walk_function(clang::FunctionDecl& function, bool is_the_users);
  /// For one of the user's, with static or thread storage.
  void walk_global(clang::VarDecl& variable);

  /// The functions of the lambdas that were met. They are not walked with the code around them.
  std::vector<clang::FunctionDecl*> lambdas;

private:
  void walk_initialisers(clang::CXXConstructorDecl& constructor);
  void walk(Slot slot, const clang::Stmt* parent);
  void note_operands(Slot slot, const clang::Stmt* parent);
  void walk_shared(clang::Stmt* root);
  void walk_inside(clang::Stmt& code);
  void walk_declarations(clang::DeclStmt& statement);
  void find_lambdas(clang::Stmt* constant);

  NoteWriter writer_;
  bool is_the_users_ = false;
  bool is_before_the_body_ = false;
  /// The instances of a template share the parts that do not depend on its arguments.
  llvm::DenseSet<const void*> seen_;
};

} // namespace ctlpool::front_end
