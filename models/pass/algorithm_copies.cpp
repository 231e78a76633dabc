#include "pass/algorithm_copies.hpp"

#include <array>

#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

constexpr auto headers_of_algorithms =
    std::to_array<llvm::StringRef>({"move.h", "stl_algobase.h", "stl_algo.h", "stl_numeric.h",
                                    "ranges_algobase.h", "ranges_algo.h", "utility", "concepts"});

/// By a part of the name. Those that only rearrange elements compare them first, which fails.
constexpr auto assigning_algorithms = std::to_array<llvm::StringRef>(
    {"fill", "copy", "move", "swap", "Swap", "exchange", "transform", "generate", "iota", "reverse",
     "rotate", "partial_sum", "_scan", "adjacent_difference"});

bool is_an_algorithm(const llvm::Function& function) {
  const llvm::StringRef header = llvm::sys::path::filename(file_of(function));
  return is_compiled_with_the_program(function) && is_library_file(file_of(function)) &&
         function.size() + function.arg_size() > 2 && // unlike the casts, such as std::move
         (llvm::is_contained(headers_of_algorithms, header) ||
          (header == "deque.tcc" && plain_name_of(function).starts_with("__")));
}

bool assigns(const llvm::Function& algorithm) {
  // The algorithms of std::ranges are objects, so only the symbol has their names.
  const llvm::StringRef name = plain_name_of(algorithm) == "operator()"
                                   ? algorithm.getName().split("clI").first
                                   : plain_name_of(algorithm);
  return llvm::any_of(assigning_algorithms,
                      [&](llvm::StringRef part) { return name.contains(part); });
}

} // namespace

llvm::SmallVector<llvm::Function*> copy_assigning_algorithms(llvm::Module& module) {
  llvm::SmallVector<llvm::Function*> callers;
  for (llvm::Function& function : module) {
    if (is_the_programs_own(function)) callers.push_back(&function);
  }
  const std::size_t own_count = callers.size();
  llvm::DenseMap<llvm::Function*, llvm::Function*> copies;
  for (std::size_t next = 0; next < callers.size(); ++next) {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(*callers[next])) {
      llvm::Function* const callee = call->getCalledFunction();
      if (callee == nullptr || !is_an_algorithm(*callee) || (next < own_count && !assigns(*callee)))
        continue;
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
