#include "pass/model_state.hpp"

#include <array>
#include <string_view>

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/variables.hpp"

namespace ctlpool::pass {
namespace {

/// By the start of the name. A program gets models of these; a scenario runs them unseen.
constexpr auto stateless_functions =
    std::to_array<std::string_view>({"__assert_fail",
                                     "__cxa_end_catch",
                                     "abort",
                                     "bcmp",
                                     "fflush",
                                     "fprintf",
                                     "fputc",
                                     "fputs",
                                     "fwrite",
                                     "memchr",
                                     "memcmp",
                                     "memcpy",
                                     "memmove",
                                     "memset",
                                     "operator delete",
                                     "operator new",
                                     "printf",
                                     "putchar",
                                     "puts",
                                     "sched_yield",
                                     "snprintf",
                                     "strchr",
                                     "strcmp",
                                     "strlen",
                                     "strncmp",
                                     "vsnprintf",
                                     "std::_Hash_bytes",
                                     "std::_Rb_tree_",
                                     "std::_Sp_make_shared_tag::",
                                     "std::__cxx11::basic_string<",
                                     "std::__detail::_List_node_base::",
                                     "std::__detail::_Prime_rehash_policy::",
                                     "std::__glibcxx_assert_fail",
                                     "std::__ostream_insert<",
                                     "std::allocator<",
                                     "std::endl<",
                                     "std::ios_base::Init::",
                                     "std::locale::locale",
                                     "std::type_info::"});

bool can_run_in_a_scenario(const llvm::Function& function) {
  // These two claim to touch no memory, and yet tell threads apart.
  if (function.getName() == "pthread_self" || function.getName() == "__errno_location")
    return false;
  const std::string name = readable_name(function);
  return is_known_to_be_harmless(function) ||
         llvm::any_of(stateless_functions,
                      [&](std::string_view start) { return name.starts_with(start); });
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

bool is_a_users_global(const llvm::GlobalVariable& variable) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> sources;
  variable.getDebugInfo(sources);
  if (variable.isDeclaration() || variable.isConstant() || variable.isThreadLocal() ||
      sources.empty())
    return false;
  const support::Origin origin = support::origin_in_model(sources[0]->getVariable()->getFilename());
  return origin == support::Origin::user || origin == support::Origin::installed_library;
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

} // namespace

void adopt_globals(llvm::Module& module) {
  llvm::Function* const main = module.getFunction("ctlpool_model_main");
  if (main == nullptr || main->isDeclaration()) return;
  const llvm::SmallVector<llvm::Value*> constructors = take_functions(module, "llvm.global_ctors");
  llvm::SmallVector<llvm::GlobalVariable*> globals = lock_guards(module);
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (is_a_users_global(variable) || is_a_guard(variable)) globals.push_back(&variable);
  }
  llvm::removeFromUsedLists(
      module, [&](llvm::Constant* used) { return llvm::is_contained(globals, used); });
  for (llvm::CallBase* call : calls_of(module, "__cxa_atexit")) {
    if (call->use_empty() && llvm::isa<llvm::CallInst>(call)) call->eraseFromParent();
  }

  llvm::IRBuilder<> builder(module.getContext());
  builder.SetInsertPointPastAllocas(main);
  builder.SetCurrentDebugLocation(start_of(*main));
  move_to_the_heap(builder, globals, false);
  for (llvm::Value* constructor : constructors)
    builder.CreateCall(llvm::FunctionType::get(builder.getVoidTy(), false), constructor);
}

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

} // namespace ctlpool::pass
