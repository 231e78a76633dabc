#include "pass/later_statements.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>

#include "pass/declarations.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {

LaterStatements::LaterStatements(llvm::AllocaInst& local) : source_(*declaration_of(local)) {
  if (source_.isParameter()) return;
  const llvm::DILocation* const start =
      markers_of(local, llvm::Intrinsic::lifetime_start).front()->getDebugLoc();
  if (start == nullptr || start->getFilename() != source_.getFilename()) return;
  find_from(token_at(start));
}

LaterStatements::LaterStatements(const llvm::DILocalVariable& source) : source_(source) {
  const Token* name = token_at(source.getFilename(), source.getLine(), 0);
  const auto is_the_name = [&](const Token& token) { return token.text == source.getName(); };
  while (name->line == source.getLine() && !is_the_name(*name)) ++name;
  // On a crowded line, an earlier word may be the same.
  if (is_the_name(*name) && end_of_brackets(name, true)->text == ";" &&
      (name[1].text == "=" || name[1].text == ";" || name[1].nesting() > 0) &&
      (llvm::isAlpha(name[-1].text.front()) || name[-1].text == ">"))
    find_from(name);
}

bool LaterStatements::have(const llvm::Instruction& code) const {
  const llvm::DILocation* const place = code.getDebugLoc();
  if (place == nullptr || place->getFilename() != source_.getFilename()) return false;
  const llvm::DIScope* scope = place->getScope();
  while (scope != source_.getScope() && llvm::isa<llvm::DILexicalBlockBase>(scope))
    scope = scope->getScope();
  if (scope != source_.getScope()) return false;
  const Token* const token = token_at(place);
  return source_.isParameter() ? place->getColumn() != 0 : after_ < token && token < before_;
}

llvm::Instruction* LaterStatements::start_in(llvm::Function& function) const {
  for (llvm::Instruction& first : llvm::instructions(function)) {
    if (!llvm::isa<llvm::AllocaInst, llvm::PHINode, llvm::LandingPadInst>(first) && have(first))
      return &first;
  }
  return nullptr;
}

void LaterStatements::find_from(const Token* first) {
  const Token* const end = end_of_brackets(first, true);
  if (end->is_an_end() || std::none_of(first, end, [this](const Token& token) {
        return token.text == source_.getName();
      }))
    return;
  after_ = end;
  before_ = end_of_brackets(end + 1, false);
  if (before_->text == ")") before_ = end_of_brackets(before_ + 1, false); // as in `if (...; ...)`
}

} // namespace ctlpool::pass
