#include "pass/model_state.hpp"

#include <array>
#include <string_view>

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "pass/known_code.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/variables.hpp"

namespace ctlpool::pass {
namespace {

// Both lists go by the start of the name.

/// A scenario takes these from the runtime of programs.
constexpr auto stateless_models =
    std::to_array<std::string_view>({"__assert_fail",
                                     "__sanitizer_annotate_contiguous_container",
                                     "bcmp",
                                     "memchr",
                                     "memcmp",
                                     "memcpy",
                                     "memmove",
                                     "memset",
                                     "operator delete",
                                     "operator new",
                                     "snprintf",
                                     "strchr",
                                     "strcmp",
                                     "strlen",
                                     "strncmp",
                                     "vsnprintf",
                                     "std::_Hash_bytes",
                                     "std::_Rb_tree_",
                                     "std::_Sp_make_shared_tag::",
                                     "std::__detail::_List_node_base::",
                                     "std::__detail::_Prime_rehash_policy::",
                                     "std::__glibcxx_assert_fail",
                                     "std::ios_base::Init::"});

/// It runs these unseen, where a program has models of them.
constexpr auto unseen_in_a_scenario = std::to_array<std::string_view>(
    {"__cxa_end_catch", "abort", "fflush", "fprintf", "fputc", "fputs", "fwrite", "printf",
     "putchar", "puts", "sched_yield", "std::__cxx11::basic_string<", "std::__ostream_insert<",
     "std::allocator<", "std::endl<", "std::locale::locale", "std::type_info::"});

bool is_in(llvm::ArrayRef<std::string_view> list, const llvm::Function& function) {
  const std::string name = readable_name(function);
  return llvm::any_of(list, [&](std::string_view start) { return name.starts_with(start); });
}

bool can_run_in_a_scenario(const llvm::Function& function) {
  // These two claim to touch no memory, and yet tell threads apart.
  if (function.getName() == "pthread_self" || function.getName() == "__errno_location")
    return false;
  return is_known_to_be_harmless(function) || is_in(unseen_in_a_scenario, function);
}

/// The checker's own test programs know what they do. The executor's stop tokens ask which thread
/// runs, and wake a futex; to them all of a model's threads are one, so none waits on it.
bool is_trusted(const llvm::CallBase& call) {
  const llvm::DILocation* at = call.getDebugLoc();
  if (at != nullptr && support::origin_in_model(at->getFilename()) == support::Origin::checker)
    return true;
  for (; at != nullptr && is_library_file(at->getFilename()); at = at->getInlinedAt()) {
    if (at->getFilename().ends_with("/stop_token")) return true;
  }
  return false;
}

/// As opposed to what another pass has added.
bool is_a_variable_of_the_source(const llvm::GlobalVariable& variable) {
  return !variable.isDeclaration() && !variable.isConstant() && !variable.isThreadLocal() &&
         variable.hasMetadata(llvm::LLVMContext::MD_dbg);
}

bool is_a_guard(const llvm::GlobalVariable& variable) {
  return variable.getName().starts_with("_ZGV") && !variable.isDeclaration() &&
         !variable.isThreadLocal();
}

llvm::SmallVector<llvm::CallBase*> calls_of(llvm::Module& module, llvm::StringRef name) {
  llvm::SmallVector<llvm::CallBase*> calls;
  if (llvm::Function* const function = module.getFunction(name)) {
    for (llvm::User* user : function->users()) {
      if (auto* const call = llvm::dyn_cast<llvm::CallBase>(user)) calls.push_back(call);
    }
  }
  return calls;
}

/// The first byte of a guard says that its variable is ready. Each guard gets a mutex beside it.
llvm::SmallVector<llvm::GlobalVariable*> lock_guards(llvm::Module& module) {
  llvm::IRBuilder<> builder(module.getContext());
  llvm::DenseMap<llvm::Value*, llvm::GlobalVariable*> mutex_of;
  llvm::SmallVector<llvm::GlobalVariable*> mutexes;
  const auto replace = [&](llvm::StringRef name, auto emit_instead) {
    for (llvm::CallBase* call : calls_of(module, name)) {
      auto* const guard = llvm::dyn_cast<llvm::GlobalVariable>(call->getArgOperand(0));
      if (guard == nullptr || !is_a_guard(*guard) || !llvm::isa<llvm::CallInst>(call)) continue;
      llvm::GlobalVariable*& mutex = mutex_of[guard];
      if (mutex == nullptr)
        mutex = mutexes.emplace_back(new llvm::GlobalVariable(module, builder.getInt64Ty(), false,
                                                              llvm::GlobalValue::InternalLinkage,
                                                              builder.getInt64(0)));
      builder.SetInsertPoint(call);
      emit_instead(*call, guard, mutex);
      call->eraseFromParent();
    }
  };
  const auto unlock = [&](llvm::Value* mutex) {
    builder.CreateCall(
        hook(module, "ctlpool_sched_unlock", builder.getVoidTy(), {builder.getPtrTy()}), {mutex});
  };
  replace("__cxa_guard_acquire", [&](llvm::CallBase& call, llvm::Value* guard, llvm::Value* mutex) {
    emit(builder, "ctlpool_sched_lock", {mutex, builder.getFalse()})
        ->addParamAttr(1, llvm::Attribute::ZExt);
    llvm::LoadInst* const flag = builder.CreateLoad(builder.getInt8Ty(), guard);
    flag->setAtomic(llvm::AtomicOrdering::SequentiallyConsistent);
    llvm::Value* const is_ready = builder.CreateIsNotNull(flag);
    call.replaceAllUsesWith(builder.CreateZExt(builder.CreateNot(is_ready), call.getType()));
    builder.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(is_ready, &call, false));
    unlock(mutex);
  });
  replace("__cxa_guard_release",
          [&](llvm::CallBase& /*call*/, llvm::Value* guard, llvm::Value* mutex) {
            builder.CreateStore(builder.getInt8(1), guard)
                ->setAtomic(llvm::AtomicOrdering::SequentiallyConsistent);
            unlock(mutex);
          });
  replace("__cxa_guard_abort", [&](llvm::CallBase& /*call*/, llvm::Value* /*guard*/,
                                   llvm::Value* mutex) { unlock(mutex); });
  return mutexes;
}

/// Has each run allocate and construct the globals and local statics. They are never
/// destroyed.
void adopt_globals(llvm::Module& module) {
  llvm::Function* const main = &entry_of(module);
  const llvm::SmallVector<llvm::Value*> constructors = take_functions(module, "llvm.global_ctors");
  llvm::SmallVector<llvm::GlobalVariable*> globals = lock_guards(module);
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (is_a_variable_of_the_source(variable) || is_a_guard(variable)) globals.push_back(&variable);
  }
  for (llvm::CallBase* call : calls_of(module, "__cxa_atexit")) {
    if (call->use_empty() && llvm::isa<llvm::CallInst>(call)) call->eraseFromParent();
  }

  llvm::IRBuilder<> builder(module.getContext());
  builder.SetInsertPointPastAllocas(main);
  builder.SetCurrentDebugLocation(start_of(*main));
  lay_out_globals(builder, globals);
  for (llvm::Value* constructor : constructors)
    builder.CreateCall(llvm::FunctionType::get(builder.getVoidTy(), false), constructor);
}

/// Ends the search as incomplete at each thread-local variable, and at each call of unseen code
/// that could block or keep state. The executor's native shim has some, which never run.
void stop_at_the_unknown(llvm::Module& module) {
  for (llvm::Function& callee : module) {
    const bool is_a_lookup = callee.getIntrinsicID() == llvm::Intrinsic::threadlocal_address;
    for (llvm::CallBase* call : calls_of(module, callee.getName())) {
      if (call->getCalledFunction() != &callee) continue;
      if (!is_a_lookup && (!calls_opaque_code(*call) || can_run_in_a_scenario(callee))) break;
      if (is_trusted(*call)) continue;
      const std::string what =
          is_a_lookup ? "the thread-local variable " +
                            readable_name(*llvm::cast<llvm::GlobalValue>(call->getArgOperand(0)))
                      : "a call of " + readable_name(callee);
      llvm::IRBuilder<> builder(call);
      emit(builder, "ctlpool_reach_limit",
           {builder.CreateGlobalString(what +
                                       ", which a scenario cannot model: check it as a program")});
    }
  }
}

} // namespace

bool is_stateless_model(const llvm::Function& function) {
  return is_in(stateless_models, function);
}

void instrument_model(llvm::Module& module) {
  adopt_globals(module);
  stop_at_the_unknown(module);
  instrument_library_calls(module);
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    normalise(function);
    lower_exceptions(function);
    hook_accesses(function);
  }
  record_frames(module);
}

} // namespace ctlpool::pass
