#pragma once

#include <map>

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include "support/source_notes.hpp"

namespace ctlpool::front_end {

using support::NoteKind;

struct Note {
  NoteKind kind;
  clang::QualType type{};
  clang::QualType owner{};
  std::uint64_t detail = 0;
};

template <class Enumeration> std::uint64_t detail_for(Enumeration value) {
  return static_cast<std::uint64_t>(value);
}

bool is_a_note(const clang::Expr& expression);

/// Where the tree points to an expression or a statement, so that another can take its place.
using Slot = clang::Stmt*&;

Slot slot_of(const clang::Stmt* child, clang::Stmt& parent);
inline clang::Expr* expression_in(clang::Stmt* slot) { return llvm::cast<clang::Expr>(slot); }

/// Puts notes into the syntax tree: see support/source_notes.hpp.
class NoteWriter {
public:
  explicit NoteWriter(clang::ASTContext& context) : context(context) {}

  /// The slot has a pointer, or stands for the object itself.
  void wrap(Slot slot, const Note& note);
  /// For an object that may be a member of a packed structure.
  void wrap_unaligned(Slot object, const Note& note);
  /// A note on a variable's address.
  clang::Expr* about(clang::VarDecl& variable, const Note& note);
  /// Evaluates `first`, and then stands for the second.
  clang::Expr* before(clang::Expr* first, clang::Expr* second);
  /// A variable for no other use than to evaluate its initialiser.
  clang::VarDecl* hidden_variable(clang::Expr* value, const clang::VarDecl& beside);
  void add_tag(clang::Decl& declaration, llvm::StringRef tag);

  clang::ASTContext& context;
  /// Clang may still evaluate a constexpr function, and must then see through its notes. Any other
  /// note also keeps it from folding what the pass has to see.
  bool is_in_a_constexpr_function = false;

private:
  clang::Expr* note_on(clang::Expr* pointer, const Note& note);
  clang::Expr* address_of(clang::Expr* object);
  clang::Expr* through(clang::Expr* pointer, clang::QualType type, const clang::Expr& original);
  clang::Expr* carrier_of(clang::QualType type, clang::SourceLocation place);
  clang::Expr* number(std::uint64_t value, clang::SourceLocation place);
  clang::Expr* cast(clang::Expr* value, clang::QualType type, clang::CastKind kind);
  clang::Expr* call(llvm::StringRef name, clang::QualType result,
                    llvm::ArrayRef<clang::Expr*> arguments, clang::SourceLocation place);
  clang::FunctionDecl* declare(llvm::StringRef name, clang::QualType result,
                               llvm::ArrayRef<clang::Expr*> arguments);

  std::map<std::tuple<llvm::StringRef, const clang::Type*, bool>, clang::FunctionDecl*> functions_;
};

} // namespace ctlpool::front_end
