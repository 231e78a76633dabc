// A plugin of clang's that runs before it generates code, and adds to the syntax tree the notes of
// support/source_notes.hpp.

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclCXX.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

#include "front_end/walker.hpp"
#include "support/origin.hpp"

namespace ctlpool::front_end {
namespace {

class Consumer : public clang::ASTConsumer {
public:
  Consumer(clang::CompilerInstance& compiler, bool is_for_a_program)
      : compiler_(compiler), context_(compiler.getASTContext()), walker_(context_),
        is_for_a_program_(is_for_a_program) {}

  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group) take(*declaration);
    return true;
  }
  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override { take(*function); }
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override { take(*variable); }

  void HandleTagDeclDefinition(clang::TagDecl* type) override {
    auto* const record = llvm::dyn_cast<clang::CXXRecordDecl>(type);
    if (record == nullptr || record->isDependentContext()) return;
    for (clang::FieldDecl* field : record->fields()) {
      if (field->isMutable())
        field->addAttr(clang::BTFDeclTagAttr::CreateImplicit(context_, support::mutable_tag));
    }
    if (is_the_users(*record)) classes_.push_back(record);
  }

  void HandleTranslationUnit(clang::ASTContext& /*context*/) override {
    if (has_errors()) return;
    // Nobody is told of the constructors that clang writes itself.
    for (const clang::CXXRecordDecl* record : classes_) llvm::append_range(later_, record->ctors());
    for (clang::FunctionDecl* function : later_) walk(*function);
    while (!walker_.lambdas.empty()) {
      for (clang::FunctionDecl* lambda : std::exchange(walker_.lambdas, {})) walk(*lambda);
    }
  }

private:
  [[nodiscard]] bool has_errors() const { return compiler_.getDiagnostics().hasErrorOccurred(); }

  /// Clang emits a function at once only if the file has to have it. The others stay as they are
  /// until all templates have been instantiated.
  void take(clang::Decl& declaration) { // NOLINT(misc-no-recursion): as deep as the namespaces
    if (has_errors() || declaration.isTemplated()) return;
    if (auto* const function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      if (!function->doesThisDeclarationHaveABody()) return;
      if (!function->isTemplateInstantiation() && !function->isInlined() &&
          context_.DeclMustBeEmitted(function))
        walk(*function);
      else later_.push_back(function);
    } else if (auto* const variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      if (variable->hasInit() && is_the_users(*variable)) walker_.walk_global(*variable);
    } else if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::CXXRecordDecl>(
                   declaration)) {
      for (clang::Decl* inner : llvm::cast<clang::DeclContext>(declaration).noload_decls())
        take(*inner);
    }
  }

  void walk(clang::FunctionDecl& function) {
    if (function.isTemplated() || function.isConsteval()) return;
    const bool is_own = is_the_users(function);
    if (is_own || is_for_a_program_) walker_.walk_function(function, is_own);
  }

  /// That includes the executor. The path is the one that the pass will see.
  bool is_the_users(const clang::Decl& declaration) {
    const clang::PresumedLoc place =
        context_.getSourceManager().getPresumedLoc(declaration.getLocation());
    if (place.isInvalid()) return false;
    const auto [entry, is_new] = origins_.try_emplace(place.getFilename());
    if (is_new) {
      llvm::SmallString<256> path(place.getFilename());
      for (const auto& [from, to] : llvm::reverse(compiler_.getCodeGenOpts().DebugPrefixMap)) {
        if (llvm::sys::path::replace_path_prefix(path, from, to)) break;
      }
      entry->second = is_for_a_program_ ? support::origin_in_program(path.str())
                                        : support::origin_in_model(path.str());
    }
    return entry->second == support::Origin::user ||
           entry->second == support::Origin::installed_library;
  }

  clang::CompilerInstance& compiler_;
  clang::ASTContext& context_;
  Walker walker_;
  bool is_for_a_program_;
  llvm::StringMap<support::Origin> origins_;
  std::vector<clang::FunctionDecl*> later_;
  std::vector<const clang::CXXRecordDecl*> classes_;
};

class Action : public clang::PluginASTAction {
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef /*file*/) override {
    return std::make_unique<Consumer>(compiler, is_for_a_program_);
  }
  bool ParseArgs(const clang::CompilerInstance& /*compiler*/,
                 const std::vector<std::string>& arguments) override {
    is_for_a_program_ = llvm::is_contained(arguments, "program");
    return true;
  }
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool is_for_a_program_ = false;
};

const clang::FrontendPluginRegistry::Add<Action> registered("ctlpool", "notes for ctlpool's pass");

} // namespace
} // namespace ctlpool::front_end
