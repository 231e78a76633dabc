#include "pass/variables.hpp"

#include <map>

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/debugger.hpp"
#include "pass/declared_types.hpp"
#include "pass/faults.hpp"
#include "pass/initial_bounds.hpp"
#include "pass/objects.hpp"
#include "pass/program.hpp"
#include "pass/seals.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;

std::uint64_t size_of(const llvm::GlobalVariable& variable) {
  return variable.getDataLayout().getTypeAllocSize(variable.getValueType());
}

/// The variable stays behind as the constant that holds its first value.
void initialise(Builder& builder, llvm::Value* address, llvm::GlobalVariable& variable) {
  declare_types_of(variable, address, builder);
  if (variable.getInitializer()->isNullValue()) {
    variable.eraseFromParent();
    return;
  }
  if (variable.isThreadLocal()) hide_from_the_debugger(variable);
  variable.setThreadLocal(false);
  variable.setConstant(true);
  builder.CreateMemCpy(address, llvm::Align(), &variable, llvm::Align(), size_of(variable))
      ->setNoSanitizeMetadata();
  give_initial_bounds(variable, address, builder);
}

class Variables {
public:
  explicit Variables(llvm::Module& module)
      : module_(module), layout_(module.getDataLayout()), builder_(module.getContext()) {
    for (llvm::GlobalVariable& variable : module.globals()) {
      if (variable.isDeclaration()) continue;
      if (variable.isThreadLocal()) thread_locals_.push_back(&variable);
      else if (!variable.isConstant()) globals_.push_back(&variable);
    }
  }

  void move_globals() {
    begin("ctlpool_lay_out_globals");
    lay_out_globals(builder_, globals_);
    builder_.CreateRetVoid();
  }

  /// They share one block for each thread. One that could be overrun or outlived, or is const, gets
  /// a block of its own, and the shared block points to that.
  void move_thread_locals() {
    begin("ctlpool_new_thread_locals");
    llvm::CallInst* const block =
        emit(builder_, "ctlpool_allocate", {builder_.getInt64(0), builder_.getInt64(0)},
             builder_.getPtrTy());
    std::uint64_t size = 0;
    llvm::Align widest(engine::cached::word_size);
    llvm::SmallVector<std::uint64_t> pointers;
    llvm::SmallVector<std::pair<llvm::Value*, Tags>> seals;
    for (llvm::GlobalVariable* variable : thread_locals_) {
      llvm::convertUsersOfConstantsToInstructions({variable});
      const bool is_apart = needs_its_own_block(*variable);
      const llvm::Align alignment = layout_.getPreferredAlign(variable);
      widest = std::max(widest, alignment);
      const std::uint64_t offset = llvm::alignTo(size, is_apart ? widest : alignment);
      size = offset + (is_apart ? engine::cached::word_size : size_of(*variable));
      if (is_apart) {
        pointers.push_back(offset);
        llvm::Value* const own = emit(
            builder_, "ctlpool_allocate_as",
            {builder_.getInt64(size_of(*variable)), builder_.getInt64(alignment.value()),
             builder_.getInt32(static_cast<std::uint32_t>(engine::cached::Storage::of_a_thread))},
            builder_.getPtrTy());
        builder_.CreateStore(own, place_in(builder_, block, offset, false));
      }
      redirect_thread_local(*variable, offset, is_apart);
      const Tags const_bytes = const_bytes_at_the_start(*variable);
      llvm::Value* const place = place_in(builder_, block, offset, is_apart);
      initialise(builder_, place, *variable);
      if (is_apart && !const_bytes.empty()) seals.emplace_back(place, const_bytes);
    }
    block->setArgOperand(0, builder_.getInt64(std::max<std::uint64_t>(size, 1)));
    block->setArgOperand(1, builder_.getInt64(widest.value()));
    llvm::Instruction& exit = *builder_.CreateRet(block);
    for (const auto& [place, const_bytes] : seals) seal_before(exit, *place, const_bytes);
    define_end_of_thread_locals(pointers);
  }

private:
  static bool is_lookup(const llvm::User* user) {
    const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    return call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::threadlocal_address;
  }

  static bool needs_its_own_block(llvm::GlobalVariable& variable) {
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> sources;
    variable.getDebugInfo(sources);
    return !sources.empty() && !is_library_file(sources[0]->getVariable()->getFilename()) &&
           (!const_bytes_at_the_start(variable).empty() ||
            !llvm::all_of(variable.users(), [&](llvm::User* user) {
              return is_lookup(user) && is_used_within(*user, size_of(variable));
            }));
  }

  static llvm::Value* place_in(Builder& builder, llvm::Value* block, std::uint64_t offset,
                               bool is_apart) {
    llvm::Value* const place = builder.CreateConstGEP1_64(builder.getInt8Ty(), block, offset);
    if (!is_apart) return place;
    llvm::LoadInst* const own = builder.CreateLoad(builder.getPtrTy(), place);
    own->setNoSanitizeMetadata();
    return own;
  }

  static llvm::Value* running_threads_block(Builder& builder) {
    return emit(builder, "ctlpool_thread_value", {}, builder.getPtrTy());
  }

  static void redirect_thread_local(llvm::GlobalVariable& variable, std::uint64_t offset,
                                    bool is_apart) {
    for (llvm::Use& use : llvm::make_early_inc_range(variable.uses())) {
      Builder builder(place_of(use));
      llvm::Value* const address =
          place_in(builder, running_threads_block(builder), offset, is_apart);
      if (auto* const user = llvm::cast<llvm::Instruction>(use.getUser()); is_lookup(user)) {
        user->replaceAllUsesWith(address);
        user->eraseFromParent();
      } else {
        use.set(address);
      }
    }
  }

  void define_end_of_thread_locals(llvm::ArrayRef<std::uint64_t> pointers) {
    constexpr llvm::StringLiteral name = "ctlpool_free_thread_locals";
    if (module_.getFunction(name) == nullptr) return; // the program starts no thread
    begin(name);
    llvm::Value* const block = running_threads_block(builder_);
    for (const std::uint64_t offset : pointers)
      emit(builder_, "ctlpool_free", {place_in(builder_, block, offset, true)});
    emit(builder_, "ctlpool_free", {block});
    builder_.CreateRetVoid();
  }

  void begin(llvm::StringRef name) {
    llvm::Function* const function = module_.getFunction(name);
    function->setSubprogram(nullptr);
    function->setLinkage(llvm::GlobalValue::InternalLinkage);
    function->setUWTableKind(llvm::UWTableKind::Default);
    builder_.SetInsertPoint(llvm::BasicBlock::Create(module_.getContext(), "", function));
  }

  llvm::Module& module_;
  const llvm::DataLayout& layout_;
  Builder builder_;
  llvm::SmallVector<llvm::GlobalVariable*> globals_;
  llvm::SmallVector<llvm::GlobalVariable*> thread_locals_;
};

} // namespace

void lay_out_globals(Builder& builder, llvm::ArrayRef<llvm::GlobalVariable*> globals) {
  const std::size_t least_gap = least_gap_in(*builder.GetInsertBlock()->getModule());
  emit(builder, "ctlpool_widen_gaps", {builder.getInt64(least_gap)});
  for (llvm::GlobalVariable& constant : builder.GetInsertBlock()->getModule()->globals()) {
    if (constant.isConstant() && !constant.isThreadLocal())
      declare_types_of(constant, &constant, builder);
  }
  std::size_t top = 0;
  for (llvm::GlobalVariable* variable : globals) {
    const std::uint64_t size = size_of(*variable);
    const std::uint64_t alignment = variable->getDataLayout().getPreferredAlign(variable).value();
    const auto [offset, end] = engine::cached::place_block(
        top, size, alignment, engine::cached::gap_around(size, least_gap));
    top = end;
    llvm::Constant* const address = llvm::ConstantExpr::getIntToPtr(
        builder.getInt64(engine::cached::heap_base + offset), builder.getPtrTy());
    emit(builder, "ctlpool_add_global",
         {address, builder.getInt64(size), builder.getInt64(alignment)});
    variable->replaceAllUsesWith(address);
    note_new_home(*variable, engine::cached::heap_base + offset);
    initialise(builder, address, *variable);
  }
  gather_constants(builder);
}

void move_variables(llvm::Module& module) {
  Variables variables(module);
  variables.move_globals();
  variables.move_thread_locals();
}

llvm::SmallVector<llvm::Value*> take_functions(llvm::Module& module, llvm::StringRef list_name) {
  std::multimap<std::uint64_t, llvm::Value*> by_priority;
  if (llvm::GlobalVariable* const list = module.getNamedGlobal(list_name)) {
    for (const llvm::Use& use : list->getInitializer()->operands()) {
      const auto* const entry = llvm::cast<llvm::ConstantStruct>(use);
      by_priority.emplace(llvm::cast<llvm::ConstantInt>(entry->getOperand(0))->getZExtValue(),
                          entry->getOperand(1));
    }
    list->eraseFromParent();
  }
  return llvm::to_vector(llvm::make_second_range(by_priority));
}

} // namespace ctlpool::pass
