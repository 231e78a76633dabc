#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprConcepts.h>
#include <clang/AST/StmtCXX.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mutants/finder/effects.hpp"
#include "mutants/finder/header_text.hpp"
#include "mutants/mutant.hpp"

namespace ctlpool::mutants {

/// A binary operator, whether it is built in, overloaded or rewritten from `<=>`.
struct Binary {
  clang::BinaryOperatorKind kind;
  const clang::Expr* left;
  const clang::Expr* right;
  clang::SourceLocation sign;

  static std::optional<Binary> of(const clang::Stmt& node) {
    if (const auto* plain = llvm::dyn_cast<clang::BinaryOperator>(&node))
      return {{plain->getOpcode(), plain->getLHS(), plain->getRHS(), plain->getOperatorLoc()}};
    if (const auto* rewritten = llvm::dyn_cast<clang::CXXRewrittenBinaryOperator>(&node))
      return {{rewritten->getOpcode(), rewritten->getLHS(), rewritten->getRHS(),
               rewritten->getOperatorLoc()}};
    const auto* const call = llvm::dyn_cast<clang::CXXOperatorCallExpr>(&node);
    if (call == nullptr || !call->isInfixBinaryOp()) return std::nullopt;
    return {{clang::BinaryOperator::getOverloadedOpcode(call->getOperator()), call->getArg(0),
             call->getArg(1), call->getOperatorLoc()}};
  }

  [[nodiscard]] bool is_logical() const { return clang::BinaryOperator::isLogicalOp(kind); }
  [[nodiscard]] bool is_ordering() const { return clang::BinaryOperator::isRelationalOp(kind); }
  [[nodiscard]] bool is_comparison() const {
    return is_ordering() || clang::BinaryOperator::isEqualityOp(kind);
  }
};

/// Makes the mutants of one function or initialiser. docs/mutants.md lists the edits.
class Editor {
public:
  Editor(HeaderText text, std::string header, std::string function, std::vector<Mutant>& mutants)
      : text_(text), header_(std::move(header)), function_(std::move(function)), mutants_(mutants) {
  }

  void visit_function(const clang::FunctionDecl& function) {
    for (const clang::ParmVarDecl* parameter : function.parameters())
      visit(parameter->hasUninstantiatedDefaultArg() ? parameter->getUninstantiatedDefaultArg()
                                                     : parameter->getInit());
    visit(function.getBody(), /*gives_result=*/!function.getReturnType()->isVoidType());
  }

  /// `gives_result`: without this statement, its function would end with no value.
  void visit(const clang::Stmt* node, bool gives_result = false) {
    using llvm::dyn_cast;
    if (node == nullptr || is_empty_hook(node) || is_constant(*node)) return;
    if (const auto* block = dyn_cast<clang::CompoundStmt>(node)) {
      visit_block(*block, gives_result);
    } else if (const auto* choice = dyn_cast<clang::IfStmt>(node)) {
      visit_if(*choice, gives_result);
    } else if (const auto* loop = dyn_cast<clang::WhileStmt>(node)) {
      run_once(*loop);
      visit_loop(loop->getCond(), loop->getBody());
    } else if (const auto* loop = dyn_cast<clang::DoStmt>(node)) {
      edit_condition(*loop->getCond(), {"false"});
      visit(loop->getBody());
    } else if (const auto* loop = dyn_cast<clang::ForStmt>(node)) {
      visit(loop->getInit());
      visit_loop(loop->getCond(), loop->getBody());
    } else if (const auto* loop = dyn_cast<clang::CXXForRangeStmt>(node)) {
      visit(loop->getBody());
    } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(node)) {
      visit_function(*lambda->getCallOperator());
    } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(node)) {
      edit_condition(*choice->getCond(), {"true", "false"});
      visit(choice->getTrueExpr());
      visit(choice->getFalseExpr());
    } else if (const auto* literal = dyn_cast<clang::CXXBoolLiteralExpr>(node)) {
      replace_value(*literal, literal->getValue() ? "false" : "true");
    } else if (const auto* member = dyn_cast<clang::MemberExpr>(node);
               member != nullptr && member->isImplicitAccess()) {
      for (const std::string& twin : twins_of(*member->getMemberDecl()))
        replace_value(*member, twin);
    } else if (const auto binary = Binary::of(*node);
               binary && (binary->is_logical() || binary->is_comparison())) {
      edit_condition(*llvm::cast<clang::Expr>(node), {});
    } else {
      for (const clang::Stmt* child : node->children())
        visit(child, gives_result && !llvm::isa<clang::Expr>(child));
    }
  }

private:
  static bool is_constant(const clang::Stmt& node) {
    const auto* const declaration = llvm::dyn_cast<clang::DeclStmt>(&node);
    if (declaration == nullptr)
      return llvm::isa<clang::RequiresExpr, clang::SubstNonTypeTemplateParmExpr>(node);
    const auto* const variable = llvm::dyn_cast<clang::VarDecl>(*declaration->decl_begin());
    return variable == nullptr || variable->isConstexpr();
  }

  static bool is_jump(const clang::Stmt& statement) {
    const auto* const expression = llvm::dyn_cast<clang::Expr>(&statement);
    return expression != nullptr
               ? llvm::isa<clang::CXXThrowExpr>(expression->IgnoreImplicit())
               : llvm::isa<clang::ReturnStmt, clang::BreakStmt, clang::ContinueStmt>(statement);
  }

  static bool has_loop_jump(const clang::Stmt* node) {
    return node != nullptr && (llvm::isa<clang::BreakStmt, clang::ContinueStmt>(node) ||
                               llvm::any_of(node->children(), has_loop_jump));
  }

  /// Whether `node` names a variable that the statement declares.
  static bool uses(const clang::Stmt* node, const clang::Stmt& statement) {
    const auto* const declaration = llvm::dyn_cast<clang::DeclStmt>(&statement);
    if (node == nullptr || declaration == nullptr) return false;
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(node))
      return llvm::isa<clang::BindingDecl>(name->getDecl()) ||
             llvm::is_contained(declaration->decls(), name->getDecl());
    return llvm::any_of(node->children(), [&](const auto* part) { return uses(part, statement); });
  }

  void add(const std::string& what, Span edited, std::string replacement, Span carrier, Form form) {
    mutants_.push_back({header_, text_.line_of(edited), function_ + ": " + what, edited,
                        std::move(replacement), carrier, form});
  }

  // ---- Statements

  void visit_block(const clang::CompoundStmt& block, bool gives_result) {
    const std::vector<const clang::Stmt*> all(block.body_begin(), block.body_end());
    for (std::size_t at = 0; at < all.size(); ++at) {
      const clang::Stmt& statement = *all[at];
      const bool is_last = at + 1 == all.size();
      visit(&statement, gives_result && is_last);
      if (llvm::isa<clang::SwitchCase>(statement) || (gives_result && is_last)) continue;
      const Span own = text_.span_with_semicolon(statement);
      const Span rest{own.begin, text_.span_with_semicolon(*all.back()).end};
      if (!uses(&block, statement))
        drop(statement, "", llvm::isa<clang::DeclStmt>(statement) ? rest : own);
      if (!is_last) swap(statement, *all[at + 1], rest);
      wake_only_one(own);
    }
  }

  void wake_only_one(Span statement) {
    constexpr std::string_view all = "all();";
    if (text_.text_of(statement).ends_with(".notify_" + std::string(all)))
      add("make it notify_one in " + text_.summary_of(statement),
          {statement.end - all.size(), statement.end}, "one();", statement, Form::statements);
  }

  void run_once(const clang::WhileStmt& loop) {
    if (has_loop_jump(loop.getBody())) return;
    const Span whole = text_.span_with_semicolon(loop);
    add("make it if in " + text_.summary_of(whole), text_.span_of(loop.getWhileLoc()), "if", whole,
        Form::statements);
  }

  void drop(const clang::Stmt& statement, const std::string& filler, Span carrier) {
    if (is_empty_hook(&statement) || is_constant(statement)) return;
    const Span span = text_.span_with_semicolon(statement);
    add("drop " + text_.summary_of(span), span, filler, carrier, Form::statements);
  }

  /// To put a jump first would only drop the other statement.
  void swap(const clang::Stmt& first, const clang::Stmt& second, Span carrier) {
    if (is_jump(second) || uses(&second, first) || !performs_operation(first) ||
        !performs_operation(second))
      return;
    const Span one = text_.span_with_semicolon(first);
    const Span other = text_.span_with_semicolon(second);
    add("swap with the next " + text_.summary_of(one), {one.begin, other.end},
        text_.text_of(other) + text_.text_of({one.end, other.begin}) + text_.text_of(one), carrier,
        Form::statements);
  }

  void visit_if(const clang::IfStmt& choice, bool gives_result) {
    visit(choice.getConditionVariableDeclStmt());
    // Where there is no else, to drop the whole statement is to make its condition false.
    const bool has_else = choice.getElse() != nullptr;
    if (!choice.isConstexpr() && choice.getConditionVariable() == nullptr)
      edit_condition(*choice.getCond(), has_else ? Constants{"true", "false"} : Constants{"true"});
    for (const clang::Stmt* branch : {choice.getThen(), choice.getElse()}) {
      visit(branch, gives_result);
      if (has_else && !gives_result && !llvm::isa<clang::CompoundStmt, clang::NullStmt>(branch))
        drop(*branch, "{}", text_.span_with_semicolon(*branch));
    }
  }

  void visit_loop(const clang::Expr* condition, const clang::Stmt* body) {
    if (condition != nullptr) edit_condition(*condition, {});
    visit(body);
  }

  // ---- Conditions

  using Constants = std::vector<std::string>;

  void edit_condition(const clang::Expr& condition, const Constants& constants) {
    const Span span = text_.span_of(condition);
    for (const std::string& constant : constants)
      add("make " + constant + " " + text_.summary_of(span), span, constant, span, Form::condition);
    flip(condition);
    visit_parts(condition);
  }

  void flip(const clang::Expr& condition) {
    const Span span = text_.span_of(condition);
    const auto* const negation = llvm::dyn_cast<clang::UnaryOperator>(condition.IgnoreImplicit());
    const bool is_negated = negation != nullptr && negation->getOpcode() == clang::UO_LNot;
    add("flip " + text_.summary_of(span), span,
        is_negated ? text_.text_of({span.begin + 1, span.end}) : "!(" + text_.text_of(span) + ")",
        span, Form::condition);
  }

  void visit_parts(const clang::Expr& condition) {
    const clang::Expr& bare = *condition.IgnoreImplicit()->IgnoreParens()->IgnoreImplicit();
    const std::optional<Binary> binary = Binary::of(bare);
    if (binary && binary->is_logical()) {
      edit_operand(bare, *binary->left, *binary->right);
      edit_operand(bare, *binary->right, *binary->left);
    } else if (binary && binary->is_comparison()) {
      move_bound(bare, *binary);
      visit(binary->left);
      visit(binary->right);
    } else {
      visit(&bare);
    }
  }

  void edit_operand(const clang::Expr& whole, const clang::Expr& operand,
                    const clang::Expr& other) {
    visit_parts(operand);
    const std::optional<Binary> inner = Binary::of(*operand.IgnoreImplicit());
    if (inner && inner->is_logical()) return; // the `a && b` of `a && b && c`
    const Span span = text_.span_of(whole);
    add("drop the operand " + text_.summary_of(text_.span_of(operand)), span,
        text_.text_of(text_.span_of(other)), span, Form::condition);
    flip(operand);
  }

  void move_bound(const clang::Expr& comparison, const Binary& binary) {
    const Span whole = text_.span_of(comparison);
    const Span bound = text_.span_of(*binary.right);
    const auto move = [&](Span edited, const std::string& replacement, const std::string& shown) {
      add("make it " + shown + " in " + text_.summary_of(whole), edited, replacement, whole,
          Form::condition);
    };
    const clang::Expr* const right = binary.right->IgnoreParenImpCasts();
    const auto* const name = llvm::dyn_cast<clang::DeclRefExpr>(right);
    if (name != nullptr && llvm::isa<clang::EnumConstantDecl>(name->getDecl())) {
      if (!binary.is_ordering()) return;
      for (const std::string& neighbour : neighbours_of(*name->getDecl()))
        move(text_.span_of(name->getLocation()), neighbour, neighbour);
    } else if (binary.is_ordering()) {
      const Span sign = text_.span_of(binary.sign);
      const std::string old = text_.text_of(sign);
      const std::string other = old.size() == 1 ? old + "=" : old.substr(0, 1);
      move(sign, other, other);
      const std::string step = old == "<" || old == ">=" ? "- 1" : "+ 1"; // the other way
      if (right->getType()->isIntegerType() && !wraps(binary, step))
        move(bound, text_.text_of(bound) + " " + step, step);
    } else if (llvm::isa<clang::IntegerLiteral>(right)) {
      move(bound, text_.text_of(bound) + " + 1", "+ 1");
    }
  }

  static bool wraps(const Binary& binary, const std::string& step) {
    const auto* const number =
        llvm::dyn_cast<clang::IntegerLiteral>(binary.right->IgnoreImpCasts());
    return step == "- 1" && number != nullptr && number->getValue() == 0 &&
           binary.right->getType()->isUnsignedIntegerType();
  }

  static std::vector<std::string> neighbours_of(const clang::Decl& enumerator) {
    std::vector<std::string> names;
    for (const auto* other :
         llvm::cast<clang::EnumDecl>(enumerator.getDeclContext())->enumerators()) {
      if (are_neighbours(*other, enumerator)) names.push_back(other->getNameAsString());
    }
    return names;
  }

  // ---- Values

  void replace_value(const clang::Expr& value, const std::string& other) {
    const Span span = text_.span_of(value);
    add("make it " + other + " in " + text_.summary_of(text_.line_around(span)), span, other, span,
        Form::value);
  }

  /// The fields beside this one that have its class, as the core size has that of the maximum.
  static std::vector<std::string> twins_of(const clang::ValueDecl& member) {
    std::vector<std::string> names;
    const auto* const field = llvm::dyn_cast<clang::FieldDecl>(&member);
    if (field == nullptr || !field->getType()->isRecordType()) return names;
    for (const clang::FieldDecl* other : field->getParent()->fields()) {
      if (are_neighbours(*other, *field) &&
          other->getType().getCanonicalType() == field->getType().getCanonicalType())
        names.push_back(other->getNameAsString());
    }
    return names;
  }

  static bool are_neighbours(const clang::Decl& one, const clang::Decl& other) {
    return one.getNextDeclInContext() == &other || other.getNextDeclInContext() == &one;
  }

  HeaderText text_;
  std::string header_;
  std::string function_;
  std::vector<Mutant>& mutants_;
};

} // namespace ctlpool::mutants
