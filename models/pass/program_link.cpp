#include <cstdlib>

#include <llvm/ADT/StringSet.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/SourceMgr.h>

#include "pass/anchors.hpp"
#include "pass/call_types.hpp"
#include "pass/debugger.hpp"
#include "pass/declarations.hpp"
#include "pass/known_code.hpp"
#include "pass/program.hpp"
#include "pass/stack_sizes.hpp"
#include "pass/stages.hpp"
#include "pass/time.hpp"
#include "pass/variables.hpp"

namespace ctlpool::pass {
namespace {

llvm::cl::opt<std::string> runtime_file("ctlpool-runtime", llvm::cl::desc("The runtime's bitcode"));

constexpr llvm::StringLiteral entry_name = "ctlpool_program_main";

[[noreturn]] void give_up(const llvm::Twine& message) {
  llvm::errs() << message << '\n';
  std::exit(1); // NOLINT(concurrency-mt-unsafe)
}

/// Takes over from a declaration that has the name already.
void rename(llvm::Function& function, const std::string& name) {
  if (llvm::Function* const other = function.getParent()->getFunction(name)) {
    other->replaceAllUsesWith(&function);
    other->eraseFromParent();
  }
  function.setName(name);
}

llvm::SmallVector<llvm::Function*> named_with(llvm::Module& module, llvm::StringRef prefix) {
  llvm::SmallVector<llvm::Function*> found;
  for (llvm::Function& function : module) {
    if (function.getName().starts_with(prefix)) found.push_back(&function);
  }
  return found;
}

void resolve_aliases(llvm::Module& module) {
  for (llvm::GlobalAlias& alias : llvm::make_early_inc_range(module.aliases())) {
    alias.replaceAllUsesWith(alias.getAliasee());
    alias.eraseFromParent();
  }
}

std::unique_ptr<llvm::Module> load_runtime(llvm::LLVMContext& context) {
  llvm::SMDiagnostic error;
  std::unique_ptr<llvm::Module> runtime = llvm::getLazyIRFileModule(runtime_file, error, context);
  if (!runtime) give_up("cannot read " + runtime_file + ": " + error.getMessage());
  for (llvm::Function* function : named_with(*runtime, "model_"))
    rename(*function, function->getName().substr(llvm::StringRef("model_").size()).str());
  return runtime;
}

/// A header may give a copy of a function whose definition is in a library.
void settle_copies(llvm::Module& module, const llvm::Module& runtime) {
  for (llvm::Function& function : module) {
    if (!function.hasAvailableExternallyLinkage()) continue;
    const llvm::GlobalValue* const ours = runtime.getNamedValue(function.getName());
    if (ours != nullptr && ours->hasExternalLinkage() && !ours->isDeclaration())
      function.deleteBody();
  }
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!variable.hasAvailableExternallyLinkage()) continue;
    variable.setInitializer(nullptr);
    variable.setLinkage(llvm::GlobalValue::ExternalLinkage);
  }
}

/// Defines `name` to call the functions of llvm.global_ctors or llvm.global_dtors.
void call_in_order(llvm::Module& module, llvm::StringRef list_name, llvm::StringRef name,
                   bool backwards) {
  llvm::Function* const caller = module.getFunction(name);
  caller->setSubprogram(nullptr);
  caller->addFnAttr(llvm::Attribute::NoInline); // since it has no debug information
  caller->setUWTableKind(llvm::UWTableKind::Default);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(module.getContext(), "", caller));
  builder.SetInsertPoint(builder.CreateRetVoid());
  for (llvm::Value* function : take_functions(module, list_name)) {
    llvm::CallInst* const call = builder.CreateCall(caller->getFunctionType(), function);
    call->setIsNoInline();
    if (backwards) builder.SetInsertPoint(call);
  }
}

void hide(llvm::Module& module, llvm::function_ref<bool(const llvm::GlobalObject&)> is_exported) {
  for (const char* const list : {"llvm.used", "llvm.compiler.used"}) {
    if (llvm::GlobalVariable* const used = module.getNamedGlobal(list)) used->eraseFromParent();
  }
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration() || is_exported(object)) continue;
    object.setComdat(nullptr);
    object.setVisibility(llvm::GlobalValue::DefaultVisibility);
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
    // Nobody must take the runtime's malloc or memcpy for the C library's.
    if (llvm::isa<llvm::Function>(object)) object.setName("model." + object.getName().str());
  }
}

void prepare(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    // Traces need only lines, and the places of variables take long to keep up to date.
    if (!keeps_variables()) instruction.dropDbgRecords();
    if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction))
      call->removeFnAttr(llvm::Attribute::Builtin); // or an unused `new` would vanish
  }
  function.addFnAttr(llvm::Attribute::SanitizeThread); // which forbids speculative reads
  function.addFnAttr("probe-stack", "inline-asm");
  if (wraps_atomics(file_of(function)) && !function.hasFnAttribute(llvm::Attribute::NoInline))
    function.addFnAttr(llvm::Attribute::AlwaysInline); // to make the order a constant
  if (plain_name_of(function) == "statistics" &&
      !support::executor_header(file_of(function)).empty())
    function.addFnAttr(llvm::Attribute::AlwaysInline); // to show which counts its caller drops
}

void link(llvm::Module& module, std::unique_ptr<llvm::Module> runtime) {
  if (llvm::Linker::linkModules(module, std::move(runtime), llvm::Linker::LinkOnlyNeeded))
    give_up("the program clashes with the checker's runtime");
  resolve_aliases(module);
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (!function.isDeclaration()) {
      prepare(function);
    } else if (function.hasExternalWeakLinkage() && !is_in_a_system_library(function.getName())) {
      // Such as the initialiser of a thread-local variable that turns out to need none.
      function.replaceAllUsesWith(llvm::Constant::getNullValue(function.getType()));
      function.eraseFromParent();
    }
  }
}

/// It would make the verdict depend on the number of processors.
void drop_unused_calls_of(llvm::Function* question) {
  if (question == nullptr) return;
  for (llvm::User* user : llvm::make_early_inc_range(question->users())) {
    if (auto* const call = llvm::dyn_cast<llvm::CallInst>(user);
        call != nullptr && call->use_empty())
      call->eraseFromParent();
  }
}

} // namespace

void link_stateless_runtime(llvm::Module& module) {
  std::unique_ptr<llvm::Module> runtime = load_runtime(module.getContext());
  for (llvm::Function& function : module) {
    if (!is_under_test(function)) continue;
    keep_declarations(function);
    watch_call_types(function, "ctlpool_check_call");
  }
  llvm::StringSet<> exported;
  for (const llvm::GlobalObject& object : module.global_objects()) {
    if (!object.isDeclaration() && !object.isDiscardableIfUnused())
      exported.insert(object.getName());
  }
  for (llvm::GlobalValue& value : runtime->global_values()) {
    const auto* const function = llvm::dyn_cast_or_null<llvm::Function>(value.getAliaseeObject());
    if (value.hasExternalLinkage() && !value.isDeclaration() &&
        (function == nullptr || !is_stateless_model(*function)))
      value.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  settle_copies(module, *runtime);
  link(module, std::move(runtime));
  hide(module, [&](const llvm::GlobalObject& object) {
    return exported.contains(object.getName()) || object.hasAppendingLinkage();
  });
}

void link_runtime(llvm::Module& module) {
  llvm::Function* main = module.getFunction("main");
  if (main == nullptr) main = module.getFunction("ctlpool_tests_main");
  if (main == nullptr || main->isDeclaration()) give_up("the program has no main()");
  main->setName("ctlpool_users_main");
  main->addFnAttr(llvm::Attribute::NoInline);

  drop_unused_calls_of(module.getFunction("sched_getcpu"));
  mark_reused_storage(module);
  check_stack_sizes(module);
  llvm::for_each(module, keep_declarations);

  std::unique_ptr<llvm::Module> runtime = load_runtime(module.getContext());
  llvm::cantFail(runtime->materializeAll());
  settle_copies(module, *runtime);
  for (llvm::Module* part : {&module, runtime.get()}) {
    for (llvm::Function& function : *part) {
      spare_clock_reads(function);
      watch_call_types(function, "ctlpool_before_indirect_call");
    }
  }
  module.getOrInsertFunction(entry_name, runtime->getFunction(entry_name)->getFunctionType());
  link(module, std::move(runtime));
  call_in_order(module, "llvm.global_ctors", "ctlpool_construct_globals", false);
  call_in_order(module, "llvm.global_dtors", "ctlpool_destroy_globals", true);
  hide(module, [](const llvm::GlobalObject& object) {
    return object.getName() == entry_name || object.getName() == "ctlpool_has_tests";
  });
}

} // namespace ctlpool::pass
