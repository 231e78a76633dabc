#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>

#include <string>
#include <string_view>

#include "mutants/mutant.hpp"

namespace ctlpool::mutants {

/// The text of one header, and where its syntax is in that text.
class HeaderText {
public:
  HeaderText(const clang::ASTContext& context, clang::SourceLocation inside)
      : context_(context), sources_(context.getSourceManager()),
        file_(sources_.getFileID(sources_.getExpansionLoc(inside))),
        text_(sources_.getBufferData(file_)) {}

  [[nodiscard]] Span span_of(clang::SourceRange range) const {
    const clang::CharSourceRange tokens = sources_.getExpansionRange(range);
    return {
        sources_.getFileOffset(tokens.getBegin()),
        sources_.getFileOffset(tokens.getEnd()) +
            clang::Lexer::MeasureTokenLength(tokens.getEnd(), sources_, context_.getLangOpts())};
  }

  [[nodiscard]] Span span_of(const clang::Stmt& node) const {
    return span_of(node.getSourceRange());
  }

  /// Clang leaves out the semicolon of most statements.
  [[nodiscard]] Span span_with_semicolon(const clang::Stmt& statement) const {
    Span span = span_of(statement);
    if (text_[span.end] == ';') ++span.end;
    return span;
  }

  [[nodiscard]] std::string text_of(Span span) const {
    return std::string(text_.substr(span.begin, span.end - span.begin));
  }

  [[nodiscard]] std::size_t line_of(Span span) const {
    return sources_.getLineNumber(file_, span.begin);
  }

  [[nodiscard]] Span line_around(Span span) const {
    return {text_.rfind('\n', span.begin) + 1, text_.find('\n', span.end)};
  }

  /// Its first words on one line, without comments.
  [[nodiscard]] std::string summary_of(Span span) const {
    constexpr std::size_t enough = 56;
    clang::Lexer lexer(sources_.getLocForStartOfFile(file_), context_.getLangOpts(), text_.data(),
                       text_.data() + span.begin, text_.data() + text_.size());
    std::string summary;
    for (clang::Token token{};;) {
      lexer.LexFromRawLexer(token);
      const std::size_t begin = sources_.getFileOffset(token.getLocation());
      if (begin >= span.end) return summary;
      if (summary.size() + token.getLength() > enough) return summary + "...";
      if (!summary.empty() && (token.hasLeadingSpace() || token.isAtStartOfLine())) summary += ' ';
      summary += text_.substr(begin, token.getLength());
    }
  }

private:
  const clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  clang::FileID file_;
  std::string_view text_;
};

} // namespace ctlpool::mutants
