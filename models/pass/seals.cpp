#include "pass/seals.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

#include "pass/const_bytes.hpp"
#include "pass/declarations.hpp"
#include "pass/faults.hpp"
#include "pass/lifetimes.hpp"
#include "pass/program.hpp"
#include "pass/source_text.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral seal_parts = "ctlpool_seal_parts";
constexpr llvm::StringLiteral unseal_variable = "ctlpool_unseal_variable";
constexpr llvm::StringLiteral seal_result = "ctlpool_seal_result";
constexpr llvm::StringLiteral unseal_result = "ctlpool_unseal_result";

bool has_a_const_byte(const Tags& bytes) {
  return llvm::is_contained(bytes, engine::cached::is_const_byte);
}

void seal_before(llvm::Instruction& place, llvm::Value& variable, const Tags& const_bytes) {
  if (llvm::is_contained(const_bytes, 0))
    emit_tag_call(place, seal_parts, {&variable}, &const_bytes);
  else emit_tag_call(place, seal_variable, {&variable});
}

// ---- Locals

/// Of the variable's address, and of those of its parts.
llvm::SmallVector<const llvm::Use*> uses_within(const llvm::Value& local) {
  llvm::SmallVector<const llvm::Use*> uses;
  for (llvm::SmallVector<const llvm::Value*> addresses{&local}; !addresses.empty();) {
    for (const llvm::Use& use : addresses.pop_back_val()->uses()) {
      if (llvm::isa<llvm::GetElementPtrInst>(use.getUser())) addresses.push_back(use.getUser());
      else if (!llvm::isa<llvm::LifetimeIntrinsic>(use.getUser()) &&
               !is_a_tag_marker(use.getUser()) && !ends_an_object(use.getUser()))
        uses.push_back(&use);
    }
  }
  return uses;
}

bool is_a_read(const llvm::Use& use) {
  return llvm::isa<llvm::LoadInst>(use.getUser()) ||
         (llvm::isa<llvm::MemTransferInst>(use.getUser()) && use.getOperandNo() == 1);
}

bool is_a_write(const llvm::Use& use) {
  return (llvm::isa<llvm::StoreInst>(use.getUser()) && use.getOperandNo() == 1) ||
         (llvm::isa<llvm::MemIntrinsic>(use.getUser()) && use.getOperandNo() == 0);
}

/// That of an array is a loop.
bool leads_to_a_destructor(const llvm::Use& use) {
  const auto destroys = [](const llvm::Use* use) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(use->getUser());
    return call != nullptr && use->getOperandNo() == 0 && calls_a_destructor(*call);
  };
  return llvm::isa<llvm::PHINode>(use.getUser())
             ? llvm::any_of(uses_within(*use.getUser()), destroys)
             : destroys(&use);
}

void unseal_for_destructors(llvm::AllocaInst& local) {
  for (const llvm::Use* use : uses_within(local)) {
    if (leads_to_a_destructor(*use)) emit_tag_call(*place_of(*use), unseal_variable, {&local});
  }
}

/// As clang's code for an initialiser may use the address. That includes a loop over an array.
bool may_initialise(const llvm::Use& use, const llvm::AllocaInst& local) {
  if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(use.getUser()))
    return llvm::getUnderlyingObject(store->getPointerOperand()) == &local;
  if (llvm::isa<llvm::MemIntrinsic>(use.getUser())) return use.getOperandNo() == 0;
  if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser()))
    return call->hasStructRetAttr() && use.getOperandNo() == 0;
  return llvm::isa<llvm::PHINode, llvm::ICmpInst>(use.getUser());
}

bool ends_the_initialiser(const llvm::Instruction& write, const llvm::AllocaInst& local) {
  if (write.hasMetadata(llvm::LLVMContext::MD_annotation)) return false; // -ftrivial-auto-var-init
  const auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(&write);
  const auto* const size =
      copy != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(copy->getLength()) : nullptr;
  return local.getAllocatedType()->isSingleValueType() ||
         (size != nullptr &&
          size->getZExtValue() == *local.getAllocationSize(local.getDataLayout()));
}

/// For a variable with no constructor. Clang lays out its code in the order of the source, so the
/// initialiser comes first.
void seal_after_first_writes(llvm::AllocaInst& local, const Tags& const_bytes) {
  llvm::DenseMap<const llvm::User*, const llvm::Use*> uses;
  for (const llvm::Use* use : uses_within(local)) uses[use->getUser()] = use;
  bool has_its_value = false;
  bool has_begun = false;
  for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(*local.getFunction())) {
    const llvm::Use* const use = uses.lookup(user);
    if (use == nullptr) continue;
    if (!has_its_value && may_initialise(*use, local)) {
      has_begun = true;
      has_its_value = ends_the_initialiser(*user, local);
    } else if (has_begun) {
      has_its_value = true;
      if (!is_a_read(*use)) seal_before(*place_of(*use), local, const_bytes);
    }
  }
}

/// The text in which a variable has its value. Only that tells a write from the initialiser of an
/// aggregate.
class LaterStatements {
public:
  explicit LaterStatements(llvm::AllocaInst& local) : source_(*declaration_of(local)) {
    if (source_.isParameter()) return;
    const llvm::DILocation* const start =
        markers_of(local, llvm::Intrinsic::lifetime_start).front()->getDebugLoc();
    if (start == nullptr || start->getFilename() != source_.getFilename()) return;
    find_from(token_at(start));
  }

  /// For one whose lifetime has no marker.
  explicit LaterStatements(const llvm::DILocalVariable& source) : source_(source) {
    const Token* name = token_at(source.getFilename(), source.getLine(), 0);
    const auto is_the_name = [&](const Token& token) { return token.text == source.getName(); };
    while (name->line == source.getLine() && !is_the_name(*name)) ++name;
    // On a crowded line, an earlier word may be the same.
    if (is_the_name(*name) && end_of_brackets(name, true)->text == ";" &&
        (name[1].text == "=" || name[1].text == ";" || name[1].nesting() > 0) &&
        (llvm::isAlpha(name[-1].text.front()) || name[-1].text == ">"))
      find_from(name);
  }

  [[nodiscard]] bool are_known() const { return source_.isParameter() || after_ != nullptr; }

  [[nodiscard]] bool have(const llvm::Instruction& code) const {
    const llvm::DILocation* const place = code.getDebugLoc();
    if (place == nullptr || place->getFilename() != source_.getFilename()) return false;
    const llvm::DIScope* scope = place->getScope();
    while (scope != source_.getScope() && llvm::isa<llvm::DILexicalBlockBase>(scope))
      scope = scope->getScope();
    if (scope != source_.getScope()) return false;
    const Token* const token = token_at(place);
    return source_.isParameter() ? place->getColumn() != 0 : after_ < token && token < before_;
  }

private:
  void find_from(const Token* first) {
    const Token* const end = end_of_brackets(first, true);
    if (end->is_an_end() || std::none_of(first, end, [this](const Token& token) {
          return token.text == source_.getName();
        }))
      return;
    after_ = end;
    before_ = end_of_brackets(end + 1, false);
    if (before_->text == ")")
      before_ = end_of_brackets(before_ + 1, false); // as in `if (...; ...)`
  }

  const llvm::DILocalVariable& source_;
  const Token* after_ = nullptr;
  const Token* before_ = nullptr;
};

void seal_within(const LaterStatements& later, llvm::AllocaInst& local, const Tags& const_bytes) {
  bool may_have_escaped = false;
  for (const llvm::Use* use : uses_within(local)) {
    const auto& user = *llvm::cast<llvm::Instruction>(use->getUser());
    if (is_a_read(*use) || llvm::isa<llvm::ICmpInst>(user) || leads_to_a_destructor(*use)) continue;
    if (later.have(user)) seal_before(*place_of(*use), local, const_bytes);
    else may_have_escaped |= !is_a_write(*use);
  }
  for (llvm::Instruction& first : llvm::instructions(*local.getFunction())) {
    if (!may_have_escaped) break; // or else its constructor may have kept `this`
    if (llvm::isa<llvm::PHINode, llvm::LandingPadInst>(first) || !later.have(first)) continue;
    seal_before(first, local, const_bytes);
    break;
  }
  unseal_for_destructors(local);
}

bool may_have_a_constructor(const llvm::DILocalVariable& variable) {
  const llvm::DIType* const type = element_of(variable.getType());
  return is_of_cpp(*variable.getScope()->getSubprogram()->getUnit()) &&
         llvm::isa_and_nonnull<llvm::DICompositeType>(type) &&
         type->getTag() != llvm::dwarf::DW_TAG_enumeration_type;
}

void seal_local(llvm::AllocaInst& local, ConstBytes& const_bytes) {
  const llvm::Function& function = *local.getFunction();
  const llvm::DILocalVariable* const variable = declaration_of(local);
  if (variable == nullptr) return;
  // One with no marked lifetime may share its place with the result, with its next round, or with
  // the rest of a coroutine's frame.
  if (markers_of(local, llvm::Intrinsic::lifetime_start).empty() &&
      (!variable->isParameter() || function.isPresplitCoroutine()))
    return;
  const bool reads_the_text =
      is_the_programs_own(function) && !local.getAllocatedType()->isSingleValueType();
  if (may_have_a_constructor(*variable) && !reads_the_text) return;
  const Tags& bytes = const_bytes.of(variable->getType());
  if (!has_a_const_byte(bytes)) return;
  if (reads_the_text && !(function.isPresplitCoroutine() && variable->isParameter())) {
    if (const LaterStatements later(local); later.are_known())
      return seal_within(later, local, bytes);
  }
  if (!may_have_a_constructor(*variable)) seal_after_first_writes(local, bytes);
}

/// The place of a function's result is const only while this variable is in it.
void seal_returned_variable(llvm::Function& function, llvm::Value& place,
                            const llvm::DILocalVariable* variable, ConstBytes& const_bytes) {
  if (variable == nullptr || variable->isParameter()) return;
  const Tags& bytes = const_bytes.of(variable->getType());
  if (!has_a_const_byte(bytes)) return;
  const LaterStatements later(*variable);
  const auto uses = uses_within(place);
  const auto may_change_it = [&](const llvm::Use* use) {
    return !is_a_read(*use) && !leads_to_a_destructor(*use) &&
           later.have(*llvm::cast<llvm::Instruction>(use->getUser()));
  };
  if (!later.are_known() || llvm::none_of(uses, may_change_it)) return;
  for (const llvm::Use* use : uses) {
    if (may_change_it(use)) emit_tag_call(*place_of(*use), seal_result, {&place}, &bytes);
    else if (!is_a_read(*use)) mark_bytes(*place_of(*use), unseal_result, &place, bytes.size());
  }
  if (llvm::isa<llvm::AllocaInst>(place)) return; // it ends with the function
  for (llvm::LandingPadInst* pad : all_of_kind<llvm::LandingPadInst>(function))
    pad->setCleanup(true);
  for (llvm::EscapeEnumerator exits(function); llvm::IRBuilder<>* const exit = exits.Next();)
    mark_bytes(*exit->GetInsertPoint(), unseal_result, &place, bytes.size());
}

/// A small result is a local variable, which is read to be returned in registers.
void seal_result_of(llvm::Function& function, ConstBytes& const_bytes) {
  if (!is_the_programs_own(function) || function.isPresplitCoroutine()) return;
  if (function.hasStructRetAttr())
    return seal_returned_variable(function, *function.getArg(0),
                                  declaration_of(*function.getArg(0)), const_bytes);
  auto* const first = llvm::dyn_cast<llvm::AllocaInst>(&function.getEntryBlock().front());
  if (first != nullptr && !function.getReturnType()->isVoidTy() &&
      markers_of(*first, llvm::Intrinsic::lifetime_start).empty())
    seal_returned_variable(function, *first, declaration_of(*first), const_bytes);
}

/// An argument with a destructor is a temporary of the caller's, which also destroys it.
void seal_arguments(llvm::CallBase& call, ConstBytes& const_bytes) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || !is_the_programs_own(*callee) || callee->isPresplitCoroutine() ||
      call.getFunction()->isPresplitCoroutine())
    return;
  for (const auto& [parameter, argument] : llvm::zip(callee->args(), call.args())) {
    const llvm::DILocalVariable* const variable = declaration_of(parameter);
    auto* const temporary = llvm::dyn_cast<llvm::AllocaInst>(argument);
    if (variable == nullptr || !variable->isParameter() || temporary == nullptr ||
        !has_a_const_byte(const_bytes.of(variable->getType())) ||
        llvm::none_of(uses_within(*temporary),
                      [](const llvm::Use* use) { return leads_to_a_destructor(*use); }))
      continue;
    seal_before(call, *temporary, const_bytes.of(variable->getType()));
    unseal_for_destructors(*temporary);
  }
}

// ---- Globals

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
  if (!has_a_const_byte(bytes)) return;
  if (variable.isThreadLocal()) return seal_thread_local(variable, bytes);
  const auto* const scope = llvm::dyn_cast_or_null<llvm::DILocalScope>(source->getScope());
  llvm::Instruction& start_of_main =
      *variable.getParent()->getFunction(users_main)->getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  unseal_for_array_destructor(variable);
  const auto ends = scope != nullptr ? ends_of_construction(variable, *scope) : std::nullopt;
  if (!ends) return seal_before(start_of_main, variable, bytes);
  for (llvm::Instruction* end : *ends) seal_before(*end, variable, bytes);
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

void seal_const_variables(llvm::Module& module) {
  ConstBytes const_bytes;
  for (llvm::Function& function : module) {
    if (!is_a_users_program(module) && !is_of_an_extension(function)) continue;
    seal_invariant_globals(function);
    seal_result_of(function, const_bytes);
    for (llvm::Instruction* code : all_of_kind<llvm::Instruction>(function)) {
      if (auto* const local = llvm::dyn_cast<llvm::AllocaInst>(code))
        seal_local(*local, const_bytes);
      else if (auto* const call = llvm::dyn_cast<llvm::CallBase>(code))
        seal_arguments(*call, const_bytes);
    }
  }
  if (!is_a_users_program(module)) return;
  for (llvm::GlobalVariable& variable : module.globals()) seal_global(variable, const_bytes);
}

void seal_if_const(llvm::CallBase& allocation, llvm::Instruction& place) {
  const auto* const type =
      llvm::dyn_cast_or_null<llvm::DIType>(allocation.getMetadata("heapallocsite"));
  ConstBytes const_bytes;
  const Tags& bytes = const_bytes.of(type);
  if (!has_a_const_byte(bytes)) return;
  seal_before(place, allocation, bytes);
  for (llvm::Function& function : *allocation.getModule()) {
    if (function.isDeclaration() || !is_a_destructor(function) ||
        class_of(function) != element_of(type))
      continue;
    llvm::Instruction& start = *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    if (!is_a_seal(&start)) emit_tag_call(start, unseal_variable, {function.getArg(0)});
  }
}

void unseal_unwritten_locals(llvm::Function& function) {
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (llvm::none_of(local->users(), is_a_seal)) continue;
    llvm::SmallVector<llvm::Instruction*> seals;
    llvm::SmallVector<llvm::Instruction*> unseals;
    llvm::SmallVector<llvm::Instruction*> writes;
    const bool is_only_accessed = llvm::all_of(uses_within(*local), [&](const llvm::Use* use) {
      auto* const user = llvm::cast<llvm::Instruction>(use->getUser());
      if (is_a_seal(user))
        (is_a_call_of(user, unseal_variable) || is_a_call_of(user, unseal_result) ? unseals : seals)
            .push_back(user);
      else if (is_a_write(*use)) writes.push_back(user);
      else return is_a_read(*use);
      return true;
    });
    auto fresh_starts = markers_of(*local, llvm::Intrinsic::lifetime_start);
    fresh_starts.append(unseals);
    if (!is_only_accessed || may_come_after(writes, seals, fresh_starts)) continue;
    for (llvm::Instruction* marker : llvm::concat<llvm::Instruction*>(seals, unseals))
      marker->eraseFromParent();
  }
}

bool is_a_seal(const llvm::Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && llvm::is_contained({seal_variable, seal_parts, unseal_variable,
                                                seal_result, unseal_result},
                                               call->getCalledOperand()->getName());
}

} // namespace ctlpool::pass
