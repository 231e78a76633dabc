#include "pass/exit_roots.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral keep_root = "ctlpool_keep_root";

/// Any other status ends the run before leaks are looked for.
bool may_exit_with_success(const llvm::CallBase& call) {
  const auto* const status =
      call.arg_size() == 1 ? llvm::dyn_cast<llvm::ConstantInt>(call.getArgOperand(0)) : nullptr;
  return status == nullptr || status->isZero();
}

/// The functions that lead to an exit by direct calls.
class ExitPaths {
public:
  explicit ExitPaths(llvm::Module& module) {
    for (const char* const name : {"model.exit", "model._exit", "model._Exit"}) {
      if (const llvm::Function* const exit = module.getFunction(name)) add_callers(*exit, true);
    }
  }

  [[nodiscard]] bool exist() const { return !functions_.empty(); }
  [[nodiscard]] bool have(const llvm::Value* function) const {
    return functions_.contains(function);
  }
  /// Then any thread may exit, and under any call through a pointer.
  [[nodiscard]] bool may_start_anywhere() const { return may_start_anywhere_; }

private:
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the calls
  void add_callers(const llvm::Function& callee, bool is_the_exit) {
    for (const llvm::Use& use : callee.uses()) {
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
      const bool is_called = call != nullptr && call->isCallee(&use);
      if (is_called && is_the_exit && !may_exit_with_success(*call)) continue;
      functions_.insert(&callee);
      if (!is_called) may_start_anywhere_ = true;
      else if (functions_.insert(call->getFunction()).second)
        add_callers(*call->getFunction(), false);
    }
  }

  llvm::SmallPtrSet<const llvm::Value*, 16> functions_;
  bool may_start_anywhere_ = false;
};

bool is_given_to_a_call(const llvm::User* user) {
  return llvm::isa<llvm::CallBase>(user) && !llvm::isa<llvm::LifetimeIntrinsic>(user);
}

/// A number counts if it is made from a pointer, or filled in by a call as a pthread_t is.
bool may_hold_a_pointer(const llvm::AllocaInst& local) {
  llvm::Type* const type = local.getAllocatedType();
  if (!local.isStaticAlloca()) return false; // it stays in memory anyway
  if (type->isAggregateType()) return local.getDataLayout().getTypeAllocSize(type) >= sizeof(void*);
  if (declaration_of(local) == nullptr) return false; // clang's own, such as a saved stack pointer
  return type->isPointerTy() ||
         (type->isIntegerTy(64) && llvm::any_of(local.users(), [](const llvm::User* user) {
            return is_given_to_a_call(user) || (llvm::isa<llvm::StoreInst>(user) &&
                                                llvm::isa<llvm::PtrToIntInst>(user->getOperand(0)));
          }));
}

bool is_a_parameter(const llvm::AllocaInst& local) {
  return llvm::any_of(local.users(), [](const llvm::User* user) {
    return llvm::isa<llvm::StoreInst>(user) && llvm::isa<llvm::Argument>(user->getOperand(0));
  });
}

void keep_in_memory(llvm::AllocaInst& local) {
  auto starts = markers_of(local, llvm::Intrinsic::lifetime_start);
  if (starts.empty()) starts.push_back(&local);
  for (llvm::Instruction* start : starts) emit_tag_call(*start->getNextNode(), keep_root, {&local});
}

/// A coroutine's frame and variables are blocks that only its own code may know of.
void list_before(llvm::CallBase& exit, llvm::ArrayRef<llvm::Value*> blocks) {
  for (llvm::Value* block : blocks) {
    llvm::IRBuilder<> builder(&exit.getFunction()->getEntryBlock().front());
    llvm::AllocaInst* const root = builder.CreateAlloca(builder.getPtrTy());
    builder.SetInsertPoint(&exit);
    builder.CreateStore(block, root);
    emit_tag_call(exit, keep_root, {root});
  }
}

void keep_roots_of(llvm::Function& function, const ExitPaths& paths) {
  llvm::SmallVector<llvm::Value*> blocks;
  llvm::SmallVector<llvm::CallBase*> exits;
  bool has_a_call = false;
  bool calls_through_a_pointer = false;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    if (call->getIntrinsicID() == llvm::Intrinsic::coro_begin) blocks.push_back(call);
    if (call->doesNotReturn() && paths.have(call->getCalledOperand())) exits.push_back(call);
    calls_through_a_pointer |= call->isIndirectCall();
    has_a_call |= !llvm::isa<llvm::IntrinsicInst>(call) &&
                  !call->hasMetadata(llvm::LLVMContext::MD_nosanitize);
  }
  if (!has_a_call) return;
  // Elsewhere the caller of a function answers for its arguments.
  const bool keeps_parameters =
      paths.have(&function) || calls_through_a_pointer || function.hasAddressTaken();
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (!local->isStaticAlloca()) continue;
    if (!markers_of(*local, llvm::Intrinsic::lifetime_start).empty()) blocks.push_back(local);
    if (may_hold_a_pointer(*local) && (keeps_parameters || !is_a_parameter(*local)))
      keep_in_memory(*local);
  }
  if (exits.empty()) return;
  // Once it was inlined, its callers would drop what they hold for after the call.
  function.removeFnAttr(llvm::Attribute::AlwaysInline);
  function.addFnAttr(llvm::Attribute::NoInline);
  if (!function.isPresplitCoroutine()) return;
  for (llvm::CallBase* exit : exits) list_before(*exit, blocks);
}

} // namespace

void keep_roots_for_exit(llvm::Module& module) {
  const ExitPaths paths(module);
  if (!paths.exist()) return;
  for (llvm::Function& function : module) {
    if (is_the_programs_own(function) &&
        (paths.may_start_anywhere() || paths.have(&function) || function.hasAddressTaken()))
      keep_roots_of(function, paths);
  }
}

} // namespace ctlpool::pass
