#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

// The text of a program's files, for the few things that neither its code nor its debug information
// says. Macros are not expanded in it, so a caller must be ready not to find what it looks for.
namespace ctlpool::pass {

/// A word, a literal, `::`, `->` or one other character. Comments and directives are left out.
struct Token {
  llvm::StringRef text;
  unsigned line;
  unsigned column;

  /// A file's tokens are an array, with such a one at each end.
  [[nodiscard]] bool is_an_end() const { return text.empty(); }
  /// 1 if it opens a bracket of any kind, and -1 if it closes one.
  [[nodiscard]] int nesting() const;
};

/// The first at that place or after it. It is an end if the file cannot be read.
const Token* token_at(llvm::StringRef file, unsigned line, unsigned column);
const Token* token_at(const llvm::DILocation* place);

/// Takes the macros out of the debug information, where they are only for definitions_of().
void take_macros(llvm::Module& module);
/// The first token of each text that the word is defined as.
llvm::SmallVector<const Token*, 1> definitions_of(llvm::StringRef word);

/// Whether the statement around that place has such a word, or a macro in it does.
bool statement_has_a_word(const llvm::DILocation* place,
                          llvm::function_ref<bool(const Token&)> is_wanted);

/// The first token from `start` on that closes a bracket which was open before it, or with
/// `at_semicolon` is a `;` outside any later bracket.
const Token* end_of_brackets(const Token* start, bool at_semicolon);

} // namespace ctlpool::pass
