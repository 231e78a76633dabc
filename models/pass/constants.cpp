#include "pass/constants.hpp"

#include <algorithm>

#include <llvm/ADT/DenseSet.h>

#include "engine/cached/abi/address_abi.hpp"
#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

/// Finds the program's least constant that lies among the addresses of the model's heap.
class LookalikeFinder {
public:
  void look_at(const llvm::Value* value) { // NOLINT(misc-no-recursion): as deep as the constant
    if (!llvm::isa<llvm::Constant>(value) || llvm::isa<llvm::GlobalValue>(value) ||
        !seen_.insert(value).second)
      return;
    if (const std::optional<std::uint64_t> number = constant_in(value)) note(*number);
    if (const auto* const table = llvm::dyn_cast<llvm::ConstantDataSequential>(value);
        table != nullptr && table->getElementType()->isIntegerTy(64)) {
      for (unsigned index = 0; index < table->getNumElements(); ++index)
        note(table->getElementAsInteger(index));
    }
    for (const llvm::Value* part : llvm::cast<llvm::User>(value)->operand_values()) look_at(part);
  }

  [[nodiscard]] std::optional<std::uint64_t> least() const { return least_; }

private:
  void note(std::uint64_t number) {
    const std::uint64_t address = engine::cached::without_tag(number);
    if (engine::cached::in_heap(address)) least_ = std::min(least_.value_or(address), address);
  }

  llvm::DenseSet<const llvm::Value*> seen_;
  std::optional<std::uint64_t> least_;
};

} // namespace

std::optional<std::uint64_t> constant_in(const llvm::Value* value) {
  const auto* const number = llvm::dyn_cast<llvm::ConstantInt>(value);
  return number != nullptr ? number->getValue().tryZExtValue() : std::nullopt;
}

void describe_constants(llvm::Module& module) {
  LookalikeFinder finder;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasInitializer()) finder.look_at(variable.getInitializer());
  }
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (!is_the_users(instruction)) continue;
      for (const llvm::Value* operand : instruction.operand_values()) finder.look_at(operand);
    }
  }
  CheckBuilder builder(&*entry_of(module).getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (const std::optional<std::uint64_t> least = finder.least())
    builder.check("ctlpool_note_number", {builder.getInt64(*least)});
  builder.check("ctlpool_note_image",
                {linkers_symbol(module, "__ehdr_start"), linkers_symbol(module, "_end")});
}

} // namespace ctlpool::pass
