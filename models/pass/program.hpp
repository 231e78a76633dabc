#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "support/aliasing.hpp"
#include "support/origin.hpp"

// The stages of `opt -passes=ctlpool-program`, which takes a user's whole program as one module
// that has not been optimised. The calls that they emit are in engine/cached/abi/program_abi.hpp.
namespace ctlpool::pass {

/// Fills in what the program leaves undefined from models/program/runtime, and hides all but the
/// runtime's entry point.
void link_runtime(llvm::Module& module);

/// The same for the model of a scenario. That has threads of its own, so it gets only the functions
/// for which is_stateless_model() holds.
void link_stateless_runtime(llvm::Module& module);
bool is_stateless_model(const llvm::Function& function);

inline constexpr llvm::StringLiteral users_main = "model.ctlpool_users_main";

/// As opposed to the model of a scenario.
inline bool is_a_users_program(const llvm::Module& module) {
  return module.getFunction(users_main) != nullptr;
}

/// Where each run starts.
inline llvm::Function& entry_of(const llvm::Module& module) {
  return *module.getFunction(is_a_users_program(module) ? "ctlpool_program_main"
                                                        : "ctlpool_model_main");
}

inline constexpr std::uint64_t largest_local_variable = std::uint64_t{256} << 10U;

/// Reports what calls of the library touch, and gives its functions their real names back.
void instrument_library_calls(llvm::Module& module);

/// Moves globals and thread-local variables into the model's heap, and applies stages.hpp.
void instrument_program(llvm::Module& module);

/// The attribute of a library function that touches only what its caller has reported.
inline constexpr llvm::StringLiteral accesses_are_reported = "ctlpool-reported";

/// Whether the file belongs to the C++ library or to the runtime, rather than to the user.
inline bool is_library_file(llvm::StringRef file) {
  static llvm::StringMap<support::Origin> origins; // a path takes long to normalise
  const auto [entry, is_new] = origins.try_emplace(file);
  if (is_new) entry->second = support::origin_in_program(file);
  return entry->second == support::Origin::standard_library ||
         entry->second == support::Origin::checker;
}

inline bool is_the_users(const llvm::Instruction& instruction) {
  return instruction.getDebugLoc() && !is_library_file(instruction.getDebugLoc()->getFilename());
}

/// "file:line" of the nearest code of the user's.
inline std::string users_place_of(const llvm::Instruction& instruction) {
  const llvm::DILocation* at = instruction.getDebugLoc();
  while (at != nullptr && at->getInlinedAt() != nullptr && is_library_file(at->getFilename()))
    at = at->getInlinedAt();
  return at != nullptr ? (at->getFilename() + ":" + llvm::Twine(at->getLine())).str() : "";
}

/// Whether the file only passes on the memory order that its caller gives it.
inline bool wraps_atomics(llvm::StringRef file) {
  return (file.ends_with("/atomic") || file.ends_with("/atomic_base.h") ||
          file.ends_with("/atomic_wait.h")) &&
         is_library_file(file);
}

/// The file that chose the instruction's memory order.
inline llvm::StringRef author_of(const llvm::Instruction& instruction) {
  const llvm::DILocation* at = instruction.getDebugLoc();
  while (at != nullptr && wraps_atomics(at->getFilename())) at = at->getInlinedAt();
  return at != nullptr ? at->getFilename() : "";
}

/// Whether it loads a worker's count of its tasks, on the model's shim.
inline bool loads_a_task_count(const llvm::Value* value) {
  const auto* const load = llvm::dyn_cast<llvm::LoadInst>(value);
  return load != nullptr && load->isAtomic() &&
         author_of(*load).starts_with(support::checker_prefix) &&
         author_of(*load).ends_with("program/pool/shim.hpp");
}

/// The same, for a thread other than the worker itself.
inline bool loads_anothers_task_count(const llvm::LoadInst* load) {
  return load != nullptr && loads_a_task_count(load) &&
         load->getOrdering() == llvm::AtomicOrdering::Monotonic;
}

inline llvm::StringRef file_of(const llvm::Function& function) {
  return function.getSubprogram() != nullptr ? function.getSubprogram()->getFilename() : "";
}

/// The executor, and a program or an extension.
inline bool is_under_test(llvm::StringRef file, const llvm::Module& module) {
  return !file.empty() && !is_library_file(file) &&
         (is_a_users_program(module) || support::origin_in_model(file) != support::Origin::checker);
}
inline bool is_under_test(const llvm::Function& function) {
  return is_under_test(file_of(function), *function.getParent());
}

/// As opposed to the runtime, and to the model of a scenario.
inline bool is_compiled_with_the_program(const llvm::Function& function) {
  return function.getSubprogram() != nullptr && !function.isDeclaration() &&
         function.hasFnAttribute(support::aliasing_attribute);
}

/// In a program: whether it is neither the C++ library's, the checker's nor the executor's.
inline bool is_the_programs_own(llvm::StringRef file) {
  return !is_library_file(file) && support::executor_header(file).empty();
}
inline bool is_the_programs_own(const llvm::Function& function) {
  return is_compiled_with_the_program(function) && is_the_programs_own(file_of(function));
}

/// As in the source, with no class and no template arguments.
inline llvm::StringRef plain_name_of(const llvm::Function& function) {
  const llvm::DISubprogram* const source = function.getSubprogram();
  return source != nullptr ? source->getName().split('<').first : "";
}

/// One that the linker defines to mark a place in the loaded program.
inline llvm::GlobalValue* linkers_symbol(llvm::Module& module, llvm::StringRef name) {
  auto* const symbol = llvm::cast<llvm::GlobalValue>(
      module.getOrInsertGlobal(name, llvm::Type::getInt8Ty(module.getContext())));
  symbol->setVisibility(llvm::GlobalValue::HiddenVisibility);
  return symbol;
}

/// The place for code that belongs to no statement.
inline llvm::DebugLoc start_of(const llvm::Function& function) {
  llvm::DISubprogram* const scope = function.getSubprogram();
  if (scope == nullptr) return {};
  return llvm::DILocation::get(function.getContext(), scope->getLine(), 0, scope);
}

/// The instruction before which the value has to be at hand.
inline llvm::Instruction* place_of(const llvm::Use& use) {
  auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
  const auto* const phi = llvm::dyn_cast<llvm::PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user;
}

/// The instruction before which code runs if, and only if, the call has returned.
inline llvm::Instruction* place_after(llvm::CallBase& call) {
  auto* const invoke = llvm::dyn_cast<llvm::InvokeInst>(&call);
  if (invoke == nullptr) return call.getNextNode();
  llvm::SplitCriticalEdge(invoke, 0);
  return &*invoke->getNormalDest()->getFirstInsertionPt();
}

/// The size of the object that an argument refers to, or 0 if it is a plain pointer or a number.
inline std::uint64_t size_behind(const llvm::CallBase& call, unsigned index) {
  if (llvm::Type* const result = call.getParamStructRetType(index))
    return call.getDataLayout().getTypeAllocSize(result);
  return std::max(call.getParamDereferenceableBytes(index),
                  call.getParamDereferenceableOrNullBytes(index));
}

/// By the mangled name: the methods of ostream and istream, but for constructors, destructors and
/// sentries, and the functions that take either stream first.
inline bool reads_or_writes_a_stream(llvm::StringRef name) {
  if (name.consume_front("_ZNSo") || name.consume_front("_ZNSi"))
    return !name.starts_with("C") && !name.starts_with("D") && !name.starts_with("6sentry");
  return (name.starts_with("_ZStls") || name.starts_with("_ZStrs") ||
          name.starts_with("_ZSt7getline")) &&
         name.contains("stream");
}

/// A list, so that the function may change meanwhile.
template <class Kind> llvm::SmallVector<Kind*> all_of_kind(llvm::Function& function) {
  llvm::SmallVector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* const one = llvm::dyn_cast<Kind>(&instruction)) found.push_back(one);
  }
  return found;
}

} // namespace ctlpool::pass
