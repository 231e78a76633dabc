#include "pass/allocation_failures.hpp"

#include <optional>

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "pass/program.hpp"
#include "pass/result_uses.hpp"
#include "pass/stages.hpp"
#include "support/allocation_failures.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;
using llvm::Value;
using support::AllocationFailures;

struct Allocation {
  enum class Kind : std::uint8_t { returns_an_error, nothrow_new, throws, copies_a_string };
  Kind kind;
  unsigned size_argument = 0;
};

/// A program's own operator new is code like any other.
std::optional<Allocation> allocation_in(const llvm::CallBase& call) {
  using Kind = Allocation::Kind;
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || support::origin_in_program(file_of(*callee)) != support::Origin::checker)
    return std::nullopt;
  const llvm::StringRef name = callee->getName();
  if (name.starts_with("model._Znwm") || name.starts_with("model._Znam"))
    return Allocation{name.ends_with("nothrow_t") ? Kind::nothrow_new : Kind::throws};
  return llvm::StringSwitch<std::optional<Allocation>>(name)
      .Case("model.malloc", Allocation{Kind::returns_an_error, 0})
      .Cases("model.calloc", "model.realloc", "model.aligned_alloc",
             Allocation{Kind::returns_an_error, 1})
      .Case("model.posix_memalign", Allocation{Kind::returns_an_error, 2})
      .Cases("model.strdup", "model.strndup", Allocation{Kind::copies_a_string})
      .Default(std::nullopt);
}

/// No allocation fails if the handler is 0.
void let_fail(llvm::CallBase& call, Allocation allocation, Value* handler) {
  Builder builder(allocation.kind == Allocation::Kind::copies_a_string ? place_after(call) : &call);
  const auto ask = [&] {
    return builder.CreateIsNotNull(
        emit(builder, "ctlpool_sched_allocation_fails", {handler}, builder.getInt8Ty()));
  };
  if (allocation.kind == Allocation::Kind::copies_a_string) {
    Value* const null = llvm::Constant::getNullValue(call.getType());
    auto* const result = llvm::cast<llvm::SelectInst>(builder.CreateSelect(ask(), null, null));
    call.replaceAllUsesWith(result);
    result->setFalseValue(&call);
    emit(builder, "ctlpool_free", {builder.CreateSelect(result->getCondition(), &call, null)});
    return;
  }
  // The runtime refuses a size that no process has room for, each function in its own way.
  llvm::Use& size = call.getArgOperandUse(allocation.size_argument);
  size.set(builder.CreateSelect(ask(), builder.getInt64(INT64_MAX), size));
}

bool is_bad_alloc(const Value* type) { return type->getName() == "_ZTISt9bad_alloc"; }

bool catches_bad_alloc(const llvm::Instruction* instruction) {
  const auto* const call = llvm::dyn_cast<llvm::InvokeInst>(instruction);
  return call != nullptr && llvm::any_of(call->getLandingPadInst()->operand_values(), is_bad_alloc);
}

/// Whether the function has a handler for bad_alloc that does more than end the program.
bool carries_on_after_bad_alloc(llvm::Function& function) {
  using namespace llvm::PatternMatch;
  return llvm::any_of(all_of_kind<llvm::BranchInst>(function), [](llvm::BranchInst* branch) {
    Value* type = nullptr;
    return branch->isConditional() &&
           match(branch->getCondition(),
                 m_SpecificICmp(llvm::CmpInst::ICMP_EQ, m_Value(),
                                m_Intrinsic<llvm::Intrinsic::eh_typeid_for>(m_Value(type)))) &&
           is_bad_alloc(type) && !leads_straight_to_a_stop(branch->getSuccessor(0));
  });
}

class FailureInjector {
public:
  explicit FailureInjector(llvm::Module& module) : module_(module) {
    for (llvm::Function& function : module) {
      const support::Origin origin = support::origin_in_program(file_of(function));
      if (function.isDeclaration() || origin == support::Origin::checker) continue;
      if (origin != support::Origin::standard_library) users_functions_.insert(&function);
      for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
        if (const auto allocation = allocation_in(*call))
          allocations_.emplace_back(call, *allocation);
        throws_bad_alloc_ |= origin != support::Origin::standard_library &&
                             call->getCalledOperand()->getName() == "__cxa_throw" &&
                             is_bad_alloc(call->getArgOperand(1));
      }
    }
  }

  void let_any_fail() {
    for (const auto& [call, allocation] : allocations_)
      let_fail(*call, allocation, Builder(call).getInt32(1));
    excuse({"abort", "ctlpool_exited_with"});
  }

  void let_the_handled_fail() {
    for (const auto& [call, allocation] : allocations_) {
      if (allocation.kind != Allocation::Kind::throws &&
          users_functions_.contains(call->getFunction()))
        consider_tests_of(*call, allocation);
    }
    for (llvm::Function* function : users_functions_) {
      if (carries_on_after_bad_alloc(*function)) announce_handler(*function);
    }
    for (const std::function<void()>& change : changes_) change();
    for (const auto& [call, allocation] : allocations_) {
      if (allocation.kind == Allocation::Kind::throws && handler_on_the_stack_ != nullptr) {
        Builder builder(call);
        let_fail(*call, allocation, builder.CreateLoad(builder.getInt32Ty(), own_handler(builder)));
      }
    }
    if (handlers_ > 0) excuse({"abort", "ctlpool_exited_with", "model.__assert_fail"});
  }

private:
  llvm::ConstantInt* new_handler() {
    return llvm::ConstantInt::get(llvm::Type::getInt32Ty(module_.getContext()), ++handlers_);
  }

  // ---- Results that are tested

  /// Follows the news of a failure up through the callers.
  void consider_tests_of(llvm::CallBase& call, Allocation allocation) {
    const bool is_nothrow = allocation.kind == Allocation::Kind::nothrow_new;
    const ResultUses direct = uses_of_result(call);
    bool is_handled = direct.is_tested || is_nothrow;
    if (!is_handled && !direct.is_returned) return;
    llvm::SmallVector<llvm::CallBase*> ignoring;
    llvm::SetVector<llvm::Function*> reporting;
    reporting.insert(call.getFunction());
    for (std::size_t next = 0; next < reporting.size(); ++next) {
      for (llvm::CallBase* caller : calls_for_the_result_of(*reporting[next])) {
        const ResultUses uses = uses_of_result(*caller);
        is_handled |= uses.is_tested;
        if (uses.is_tested || uses.is_returned) reporting.insert(caller->getFunction());
        else ignoring.push_back(caller);
      }
    }
    // Where only some callers of a wrapper test, the others end the run before they go wrong.
    if (!is_handled) return;
    changes_.emplace_back([=, &call, handler = new_handler()] {
      let_fail(call, allocation, handler);
      for (llvm::CallBase* caller : ignoring) end_run_after(*caller, handler);
      if (direct.is_tested_alone && !is_nothrow) judge_assertions_in(*call.getFunction(), handler);
    });
  }

  llvm::SmallVector<llvm::CallBase*> calls_for_the_result_of(llvm::Function& function) const {
    llvm::SmallVector<llvm::CallBase*> calls;
    if (function.getReturnType()->isVoidTy() && !function.hasStructRetAttr()) return calls;
    for (llvm::User* user : function.users()) {
      auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call != nullptr && call->getCalledFunction() == &function &&
          users_functions_.contains(call->getFunction()) && !call->isMustTailCall())
        calls.push_back(call);
    }
    return calls;
  }

  static void end_run_after(llvm::CallBase& call, Value* handler) {
    Builder builder(&call);
    Value* const locks = emit(builder, "ctlpool_locks_held", {}, builder.getInt32Ty());
    builder.SetInsertPoint(place_after(call));
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    emit(builder, "ctlpool_sched_ignore_failure", {handler, locks});
  }

  // ---- Handlers for bad_alloc

  Value* own_handler(Builder& builder) {
    if (handler_on_the_stack_ == nullptr)
      handler_on_the_stack_ = new llvm::GlobalVariable(
          module_, builder.getInt32Ty(), false, llvm::GlobalValue::InternalLinkage,
          builder.getInt32(0), "ctlpool.handler", nullptr,
          llvm::GlobalValue::GeneralDynamicTLSModel);
    return builder.CreateThreadLocalAddress(handler_on_the_stack_);
  }

  /// A thread-local variable names the innermost handler.
  void announce_handler(llvm::Function& function) {
    changes_.emplace_back([this, &function, handler = new_handler()] {
      const auto original = all_of_kind<llvm::Instruction>(function);
      Builder builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      Value* const outer = builder.CreateLoad(builder.getInt32Ty(), own_handler(builder));
      for (llvm::Instruction* place : original) {
        if (!llvm::isa<llvm::CallBase, llvm::ReturnInst, llvm::ResumeInst>(place) ||
            llvm::isa<llvm::IntrinsicInst>(place))
          continue;
        builder.SetInsertPoint(place);
        builder.CreateStore(catches_bad_alloc(place) ? handler : outer, own_handler(builder));
      }
      // A program that throws its own may count on them to be the only ones.
      if (!throws_bad_alloc_) judge_assertions_in(function, handler);
    });
  }

  // ---- Stopping

  /// The function knows of the failure, so its assertions are about the error path too.
  static void judge_assertions_in(llvm::Function& function, Value* handler) {
    const auto calls = all_of_kind<llvm::CallBase>(function);
    const auto is_named = [](const llvm::CallBase* call, llvm::StringRef name) {
      return call->getCalledOperand()->getName() == name;
    };
    if (llvm::any_of(calls, [&](const llvm::CallBase* call) {
          return is_named(call, "__cxa_begin_catch") && leads_straight_to_a_stop(call->getParent());
        }))
      return;
    for (llvm::CallBase* call : calls) {
      Builder builder(call);
      if (is_named(call, "model.__assert_fail")) emit(builder, "ctlpool_settle_failure", {handler});
    }
  }

  void excuse(std::initializer_list<llvm::StringRef> stops) {
    for (llvm::Function& function : module_) {
      for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
        Builder builder(call);
        if (llvm::is_contained(stops, call->getCalledOperand()->getName()))
          emit(builder, "ctlpool_sched_excuse_stop", {});
      }
    }
  }

  llvm::Module& module_;
  llvm::SetVector<llvm::Function*> users_functions_;
  llvm::SmallVector<std::pair<llvm::CallBase*, Allocation>> allocations_;
  llvm::SmallVector<std::function<void()>> changes_; // put off until all uses have been read
  llvm::GlobalVariable* handler_on_the_stack_ = nullptr;
  std::uint32_t handlers_ = 0;
  bool throws_bad_alloc_ = false;
};

} // namespace

void let_allocations_fail(llvm::Module& module) {
  const std::string_view which = module.getFunction(users_main)
                                     ->getFnAttribute(support::allocation_failures_attribute)
                                     .getValueAsString();
  if (which == name_of(AllocationFailures::any)) FailureInjector(module).let_any_fail();
  if (which == name_of(AllocationFailures::handled)) FailureInjector(module).let_the_handled_fail();
}

} // namespace ctlpool::pass
