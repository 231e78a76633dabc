// The seals of global, static and thread-local variables.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/sealer.hpp"
#include "pass/seals.hpp"
#include "pass/source_text.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral constructor_of_globals = "model.ctlpool_construct_globals";
constexpr llvm::StringLiteral is_sealed_at_once_key = "ctlpool.is_sealed_at_once";

/// Without what the linker adds to tell it from another file's.
llvm::StringRef symbol_of(const llvm::Value& global) { return global.getName().split('.').first; }

/// Where a static variable of a function has just been constructed. Null if it needs no code.
std::optional<llvm::SmallVector<llvm::Instruction*>>
ends_of_construction(llvm::GlobalVariable& variable, const llvm::DILocalScope& scope) {
  const std::string name = "_ZGV" + symbol_of(variable).substr(2).str();
  std::optional<llvm::SmallVector<llvm::Instruction*>> ends;
  for (llvm::GlobalVariable& guard : variable.getParent()->globals()) {
    if (symbol_of(guard) != name) continue;
    if (!ends) ends.emplace();
    for (llvm::User* user : guard.users()) {
      auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call != nullptr && call->getCalledOperand()->getName().ends_with("__cxa_guard_release") &&
          call->getFunction()->getSubprogram() == scope.getSubprogram())
        ends->push_back(call);
    }
  }
  return ends;
}

/// Where code lies in the text, as seen from a declaration.
enum class Side : std::uint8_t { elsewhere, within, after };

/// A declaration reaches from its name to a semicolon. One that a macro makes has just its line.
Side side_of(const llvm::Instruction& code, const llvm::DIGlobalVariable& source) {
  const llvm::DILocation* const place = code.getDebugLoc();
  if (place == nullptr || place->getFilename() != source.getFilename() ||
      place->getLine() < source.getLine())
    return Side::elsewhere;
  const Token* name = token_at(source.getFilename(), source.getLine(), 0);
  while (name->line == source.getLine() && name->text != source.getName()) ++name;
  if (name->line != source.getLine() || name[-1].text == "(" || name[-1].text == ",")
    return place->getLine() == source.getLine() ? Side::within : Side::elsewhere;
  if (token_at(place) < name) return Side::elsewhere;
  return token_at(place) <= end_of_brackets(name, true) ? Side::within : Side::after;
}

bool may_write(const llvm::Instruction& code, const llvm::GlobalVariable& variable) {
  return !llvm::isa<llvm::LoadInst>(code) &&
         llvm::any_of(code.operands(), [&](const llvm::Value* operand) {
           return llvm::isa<llvm::Constant>(operand) &&
                  llvm::getUnderlyingObject(operand) == &variable;
         });
}

bool registers_the_destructor(const llvm::Instruction& code, const llvm::GlobalVariable& variable) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&code);
  return call != nullptr && call->getCalledOperand()->getName().ends_with("__cxa_atexit") &&
         call->getArgOperand(1) == &variable;
}

/// For a global. Clang gives each initialiser that needs code a function of its own. One that may
/// belong to this variable or to another puts the seal off until main().
llvm::SmallVector<llvm::Instruction*> ends_of_initialiser(llvm::GlobalVariable& variable,
                                                          const llvm::DIGlobalVariable& source) {
  llvm::Module& module = *variable.getParent();
  llvm::Function* own = nullptr;
  bool is_in_doubt = false;
  for (llvm::Function& function : module) {
    if (!function.getName().contains("__cxx_global_var_init")) continue;
    const auto has = [&](auto test) { return llvm::any_of(llvm::instructions(function), test); };
    const auto lies = [&](Side side) {
      return has([&](const llvm::Instruction& code) { return side_of(code, source) == side; });
    };
    if (!has([&](const llvm::Instruction& code) { return may_write(code, variable); })) continue;
    if (lies(Side::within) || has([&](const llvm::Instruction& code) {
          return registers_the_destructor(code, variable);
        }))
      own = &function;
    else is_in_doubt |= variable.getInitializer()->isNullValue() && !lies(Side::after);
  }
  if (own != nullptr)
    return llvm::to_vector_of<llvm::Instruction*>(all_of_kind<llvm::ReturnInst>(*own));
  llvm::Function& first = *module.getFunction(is_in_doubt ? users_main : constructor_of_globals);
  return {&*first.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
}

/// exit() unseals any other global, which is the argument of its destructor.
void unseal_for_array_destructor(llvm::GlobalVariable& variable) {
  for (llvm::User* user : llvm::to_vector(variable.users())) {
    auto* const code = llvm::dyn_cast<llvm::Instruction>(user);
    if (code != nullptr && code->getFunction()->getName().contains("__cxx_global_array_dtor"))
      emit_tag_call(*code->getFunction()->getEntryBlock().getTerminator(), unseal_variable,
                    {&variable});
  }
}

/// Where its initialiser ends by registering its destructor, or by calling it invariant. A seal
/// gives it a block of its own.
void seal_thread_local(llvm::GlobalVariable& variable, const Tags& const_bytes) {
  if (!variable.getInitializer()->isNullValue()) // so its initialiser needs no code
    return variable.setMetadata(is_sealed_at_once_key,
                                llvm::MDNode::get(variable.getContext(), {}));
  llvm::SmallVector<llvm::User*> users(variable.users());
  for (llvm::User* lookup : variable.users()) llvm::append_range(users, lookup->users());
  for (llvm::User* user : users) {
    auto* const call = llvm::dyn_cast<llvm::CallInst>(user);
    if (call != nullptr &&
        (call->getIntrinsicID() == llvm::Intrinsic::invariant_start ||
         call->getCalledOperand()->getName().ends_with("__cxa_thread_atexit")) &&
        (call->getArgOperand(1) == &variable ||
         llvm::is_contained(variable.users(), call->getArgOperand(1))))
      seal_before(*call, *call->getArgOperand(1), const_bytes);
  }
}

void seal_global(llvm::GlobalVariable& variable, ConstBytes& const_bytes) {
  const llvm::DIGlobalVariable* const source = declaration_of(variable);
  if (source == nullptr || variable.isConstant() || !is_the_programs_own(source->getFilename()))
    return;
  const Tags& bytes = const_bytes.of(source->getType());
  if (bytes.empty()) return;
  if (variable.isThreadLocal()) return seal_thread_local(variable, bytes);
  const auto* const scope = llvm::dyn_cast_or_null<llvm::DILocalScope>(source->getScope());
  unseal_for_array_destructor(variable);
  const auto ends = scope != nullptr ? ends_of_construction(variable, *scope) : std::nullopt;
  for (llvm::Instruction* end : ends ? *ends : ends_of_initialiser(variable, *source))
    seal_before(*end, variable, bytes);
}

/// Clang marks the end of the initialiser of one that has no destructor and nothing mutable.
void seal_invariant_globals(llvm::Function& function) {
  for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(function)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::invariant_start) continue;
    auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(call->getArgOperand(1));
    if (global != nullptr && !global->isThreadLocal())
      emit_tag_call(*call, seal_variable, {global});
  }
}

} // namespace

Tags const_bytes_at_the_start(const llvm::GlobalVariable& variable) {
  if (variable.isConstant()) return {engine::cached::is_const_byte};
  if (!variable.hasMetadata(is_sealed_at_once_key)) return {};
  return ConstBytes().of(declaration_of(variable)->getType());
}

void seal_globals(llvm::Module& module, ConstBytes& const_bytes) {
  for (llvm::Function& function : module) {
    if (is_a_users_program(module) || is_of_an_extension(function))
      seal_invariant_globals(function);
  }
  if (!is_a_users_program(module)) return;
  for (llvm::GlobalVariable& variable : module.globals()) seal_global(variable, const_bytes);
}

} // namespace ctlpool::pass
