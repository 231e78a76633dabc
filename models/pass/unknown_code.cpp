#include "pass/unknown_code.hpp"

#include <cstdlib>

#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/Local.h>

#include "pass/assembly.hpp"
#include "pass/known_code.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

constexpr std::uint64_t most_global_bytes = std::uint64_t{16} << 20U;

void emit_stop(llvm::IRBuilder<>& builder, const std::string& what) {
  emit(builder, "ctlpool_unmodelled", {builder.CreateGlobalString(what)})->setDoesNotReturn();
}

/// The places where runs end. Each takes the rest of its block with it, which may hold another.
class Stops {
public:
  void add(llvm::Instruction& place, std::string what) {
    stops_.emplace_back(&place, std::move(what));
  }

  /// Also where a constant that holds the value is used, such as a class's virtual table.
  void add_uses_of(llvm::Value& value, const std::string& what) {
    llvm::SmallPtrSet<llvm::Value*, 8> seen{&value};
    for (llvm::SmallVector<llvm::Value*> holders{&value}; !holders.empty();) {
      for (llvm::Use& use : holders.pop_back_val()->uses()) {
        llvm::User* const user = use.getUser();
        if (llvm::isa<llvm::Instruction>(user)) add_use(use, what);
        else if (!llvm::isa<llvm::Function>(user) && seen.insert(user).second)
          holders.push_back(user);
      }
    }
  }

  void place_all() {
    for (const auto& [handle, what] : stops_) {
      auto* const place = llvm::cast_or_null<llvm::Instruction>(handle);
      if (place == nullptr) continue;
      llvm::IRBuilder<> builder(place);
      emit_stop(builder, what);
      llvm::changeToUnreachable(place);
    }
  }

private:
  void add_use(llvm::Use& use, const std::string& what) {
    auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
    // No exception of a class that is not known can have been thrown.
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
    if (llvm::isa<llvm::LandingPadInst>(user) ||
        (call != nullptr && call->getIntrinsicID() == llvm::Intrinsic::eh_typeid_for))
      return;
    auto* const choice = llvm::dyn_cast<llvm::PHINode>(user);
    if (choice != nullptr && !choice->getParent()->isLandingPad())
      llvm::SplitCriticalEdge(choice->getIncomingBlock(use), choice->getParent());
    add(*place_of(use), what);
  }

  std::vector<std::pair<llvm::WeakVH, std::string>> stops_;
};

std::string with_advice(const std::string& what, const llvm::GlobalValue& value) {
  return what + readable_name(value) +
         (is_in_a_system_library(value.getName())
              ? ", which the checker cannot model"
              : ", which none of the files defines; name the one that does");
}

void define_as_a_stop(llvm::Function& function) {
  const std::string what = with_advice("a call of ", function);
  function.setAttributes({});
  function.setUWTableKind(llvm::UWTableKind::Default);
  function.setSubprogram(nullptr);
  function.setLinkage(llvm::GlobalValue::InternalLinkage);
  function.setName("model." + function.getName().str());
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  emit_stop(builder, what);
  builder.CreateUnreachable();
}

/// Only so that the program links, unless it describes a class that a handler names.
void define_as_a_placeholder(llvm::GlobalVariable& variable) {
  llvm::Module& module = *variable.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Constant* const table =
      module.getOrInsertGlobal("_ZTVN10__cxxabiv117__class_type_infoE", builder.getPtrTy());
  constexpr int entries_before_the_methods = 2;
  llvm::Constant* const description = llvm::ConstantStruct::getAnon(
      {llvm::ConstantExpr::getGetElementPtr(builder.getPtrTy(), table,
                                            builder.getInt64(entries_before_the_methods)),
       builder.CreateGlobalString(variable.getName(), "", 0, &module)});
  auto* const placeholder = new llvm::GlobalVariable(
      module, description->getType(), true, llvm::GlobalValue::InternalLinkage, description);
  placeholder->takeName(&variable);
  variable.replaceAllUsesWith(placeholder);
  variable.eraseFromParent();
}

llvm::Type* atomic_type_of(const llvm::Instruction& instruction) {
  if (!instruction.isAtomic() || llvm::isa<llvm::FenceInst>(instruction)) return nullptr;
  if (llvm::isa<llvm::LoadInst>(instruction)) return instruction.getType();
  return instruction.getOperand(llvm::isa<llvm::StoreInst>(instruction) ? 0 : 1)->getType();
}

bool is_too_large(const llvm::AllocaInst& local) {
  return local.isStaticAlloca() &&
         *local.getAllocationSize(local.getDataLayout()) > largest_local_variable;
}

void add_objections_to(llvm::Instruction& code, Stops& stops) {
  const std::string reason = ", which the checker cannot model";
  if (auto* const local = llvm::dyn_cast<llvm::AllocaInst>(&code)) {
    if (!local->isStaticAlloca()) stops.add(code, "alloca() in a loop" + reason);
    else if (is_too_large(*local))
      stops.add_uses_of(code, "a local variable of more than 256 KiB; allocate it");
  } else if (llvm::Type* const type = atomic_type_of(code)) {
    if (code.getDataLayout().getTypeStoreSize(type) > sizeof(std::uint64_t))
      stops.add(code, "an atomic of more than 8 bytes" + reason);
  } else if (const auto* const intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&code)) {
    if (!is_known(*intrinsic))
      stops.add(code, intrinsic->getCalledFunction()->getName().str() + reason);
  } else if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&code);
             call != nullptr && call->isInlineAsm() && !is_assembly_with_no_effect(*call)) {
    stops.add(code, "inline assembly" + reason);
  }
}

void refuse_large_globals(const llvm::Module& module) {
  std::uint64_t bytes = 0;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isDeclaration() || variable.isConstant()) continue;
    bytes += module.getDataLayout().getTypeAllocSize(variable.getValueType());
    if (bytes <= most_global_bytes) continue;
    llvm::errs() << "with " << readable_name(variable)
                 << ", it has more than 16 MiB of global variables\n";
    std::exit(1); // NOLINT(concurrency-mt-unsafe)
  }
}

} // namespace

void stop_at_unknown_code(llvm::Module& module) {
  refuse_large_globals(module);
  Stops stops;
  llvm::SmallVector<llvm::GlobalObject*> unknown;
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.isDeclaration() && !object.getName().starts_with("llvm.") && !is_known(object))
      unknown.push_back(&object);
  }
  for (llvm::GlobalObject* object : unknown) {
    if (llvm::isa<llvm::GlobalVariable>(object))
      stops.add_uses_of(*object, with_advice("a use of ", *object));
  }
  for (llvm::Function& function : module) {
    for (llvm::Instruction& code : llvm::instructions(function)) add_objections_to(code, stops);
  }
  stops.place_all();
  for (llvm::GlobalObject* object : unknown) {
    if (auto* const function = llvm::dyn_cast<llvm::Function>(object)) define_as_a_stop(*function);
    else if (!is_in_a_system_library(object->getName()))
      define_as_a_placeholder(*llvm::cast<llvm::GlobalVariable>(object));
  }
  for (llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    llvm::removeUnreachableBlocks(function);
    for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
      if (is_too_large(*local)) local->eraseFromParent();
    }
  }
}

} // namespace ctlpool::pass
