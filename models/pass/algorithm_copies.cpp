#include "pass/algorithm_copies.hpp"

#include <array>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// Their functions make new objects, in storage that need have had none.
constexpr auto headers_of_makers = std::to_array<llvm::StringRef>(
    {"stl_uninitialized.h", "ranges_uninitialized.h", "stl_construct.h", "alloc_traits.h",
     "stl_tempbuf.h", "variant", "optional", "any", "std_function.h"});

/// Any function of the library but for the methods that look after their own object. A tuple or a
/// pair may refer to others.
bool is_an_algorithm(const llvm::Function& function) {
  const llvm::StringRef file = file_of(function);
  const llvm::StringRef header = llvm::sys::path::filename(file);
  if (!is_compiled_with_the_program(function) || !is_library_file(file) ||
      file.starts_with(support::checker_prefix) || llvm::is_contained(headers_of_makers, header))
    return false;
  const llvm::DITypeRefArray signature = function.getSubprogram()->getType()->getTypeArray();
  if (signature.size() < 2 || signature[1] == nullptr || !signature[1]->isObjectPointer())
    return true;
  const llvm::StringRef name = plain_name_of(function);
  return name == "operator()" || name == "copy" ||
         ((header == "tuple" || header == "stl_pair.h") &&
          llvm::is_contained({"operator=", "_M_assign", "swap", "_M_swap"}, name));
}

/// Tells the algorithms that may write to more than their own variables.
class Writers {
public:
  bool has(llvm::Function* function) { // NOLINT(misc-no-recursion): along the calls
    if (function == nullptr) return false;
    // A call that leads back counts as a write, since the answer is not known yet.
    if (const auto [known, is_new] = answers_.try_emplace(function, true); !is_new)
      return known->second;
    bool writes = false;
    if (is_an_algorithm(*function)) {
      for (llvm::Instruction& instruction : llvm::instructions(*function)) {
        auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
        writes = writes || writes_elsewhere(instruction) ||
                 (call != nullptr && has(call->getCalledFunction()));
      }
    }
    return answers_[function] = writes;
  }

private:
  static bool writes_elsewhere(const llvm::Instruction& instruction) {
    const llvm::Value* target = nullptr;
    if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction))
      target = store->getPointerOperand();
    if (const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&instruction))
      target = fill->getRawDest();
    return target != nullptr &&
           !llvm::isa<llvm::AllocaInst, llvm::Argument>(llvm::getUnderlyingObject(target));
  }

  llvm::DenseMap<const llvm::Function*, bool> answers_;
};

} // namespace

llvm::SmallVector<llvm::Function*> copy_assigning_algorithms(llvm::Module& module) {
  llvm::SmallVector<llvm::Function*> callers;
  for (llvm::Function& function : module) {
    if (is_the_programs_own(function)) callers.push_back(&function);
  }
  const std::size_t own_count = callers.size();
  llvm::DenseMap<llvm::Function*, llvm::Function*> copies;
  Writers writers;
  for (std::size_t next = 0; next < callers.size(); ++next) {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(*callers[next])) {
      llvm::Function* const callee = call->getCalledFunction();
      if (!writers.has(callee)) continue;
      llvm::Function*& copy = copies[callee];
      if (copy == nullptr) {
        llvm::ValueToValueMapTy values;
        copy = callers.emplace_back(llvm::CloneFunction(callee, values));
      }
      call->setCalledFunction(copy);
    }
  }
  callers.erase(callers.begin(), callers.begin() + own_count);
  return callers;
}

} // namespace ctlpool::pass
