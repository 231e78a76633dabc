// Usage: ctlpool-find-mutants OUTPUT SOURCE [FLAG...]
// Parses SOURCE with clang, and writes the mutants of the executor's headers that it includes.

#include <clang/AST/DeclTemplate.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Tooling/Tooling.h>

#include <fstream>
#include <set>

#include "mutants/finder/editor.hpp"
#include "support/origin.hpp"

namespace ctlpool::mutants {
namespace {

/// Walks the instances of each template, which know their types and callees. The template itself
/// stands in for a function that has none.
class Finder {
public:
  explicit Finder(const clang::ASTContext& context) : context_(context) {
    visit_members(*context.getTranslationUnitDecl());
  }

  std::vector<Mutant> mutants;

private:
  void visit_members(const clang::DeclContext& scope) {
    for (const clang::Decl* member : scope.decls()) {
      if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(member)) visit_members(*space);
      else if (!header_of(*member).empty()) visit(*member);
    }
  }

  void visit(const clang::Decl& declaration) {
    using llvm::dyn_cast;
    if (declaration.isImplicit()) return;
    if (const auto* pattern = dyn_cast<clang::ClassTemplateDecl>(&declaration)) {
      visit_instances(*pattern);
    } else if (const auto* pattern = dyn_cast<clang::FunctionTemplateDecl>(&declaration)) {
      visit_instances(*pattern);
    } else if (const auto* type = dyn_cast<clang::CXXRecordDecl>(&declaration)) {
      if (!type->isLambda()) visit_members(*type);
    } else if (const auto* field = dyn_cast<clang::FieldDecl>(&declaration)) {
      editor_for(*field).visit(field->getInClassInitializer());
    } else if (const auto* function = dyn_cast<clang::FunctionDecl>(&declaration)) {
      if (function->doesThisDeclarationHaveABody() && !function->isDefaulted())
        visit_function(*function);
    }
  }

  template <class Template> void visit_instances(const Template& pattern) {
    for (const auto* instance : pattern.specializations()) visit(*instance);
    visit(*pattern.getTemplatedDecl());
  }

  void visit_function(const clang::FunctionDecl& function) {
    const bool is_new = visited_.insert(function.getLocation()).second;
    if (header_of(function).empty() || (function.isTemplated() && !is_new)) return;
    Editor editor = editor_for(function);
    editor.visit_function(function);
    if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
      for (const clang::CXXCtorInitializer* initializer : constructor->inits()) {
        if (initializer->isWritten()) editor.visit(initializer->getInit());
      }
    }
  }

  /// Empty for all but the headers at the top of the executor's folder.
  [[nodiscard]] std::string header_of(const clang::Decl& declaration) const {
    const clang::SourceManager& sources = context_.getSourceManager();
    const std::string_view header = support::executor_header(
        sources.getFilename(sources.getExpansionLoc(declaration.getLocation())));
    return header.find('/') == std::string_view::npos ? std::string(header) : "";
  }

  Editor editor_for(const clang::NamedDecl& declaration) {
    std::string name = declaration.getNameAsString();
    if (!name.starts_with("operator")) name = name.substr(0, name.find('<'));
    if (const auto* type = llvm::dyn_cast<clang::CXXRecordDecl>(declaration.getDeclContext()))
      name = type->getNameAsString() + "::" + name;
    return {{context_, declaration.getLocation()}, header_of(declaration), name, mutants};
  }

  const clang::ASTContext& context_;
  std::set<clang::SourceLocation> visited_;
};

} // namespace
} // namespace ctlpool::mutants

int main(int count, char** words) {
  if (count < 3) {
    llvm::errs() << "usage: ctlpool-find-mutants OUTPUT SOURCE [FLAG...]\n";
    return 2;
  }
  // The tool's name tells clang where its own headers are.
  const auto unit = clang::tooling::buildASTFromCodeWithArgs(
      std::string("#include \"") + words[2] + "\"\n", {words + 3, words + count}, "input.cpp",
      "/usr/lib/llvm-19/bin/clang++");
  if (unit == nullptr || unit->getDiagnostics().hasErrorOccurred()) return 1;
  std::ofstream output(words[1]);
  output << to_toml(ctlpool::mutants::Finder(unit->getASTContext()).mutants) << std::flush;
  return output ? 0 : 1;
}
