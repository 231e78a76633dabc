#include "pass/node_iterators.hpp"

#include "pass/check_builder.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// Whether each node of a list or a tree is a block of its own.
bool nodes_are_blocks(llvm::Module& module) {
  const llvm::Function* const allocate = module.getFunction("model._Znwm");
  const auto uses_another_allocator = [](const llvm::CallBase* call) {
    const llvm::StringRef symbol = call->getCalledOperand()->getName();
    return symbol.contains("8allocateE") && !symbol.contains("_ZNSt16allocator_traitsISaI");
  };
  return allocate != nullptr && is_library_file(file_of(*allocate)) &&
         llvm::none_of(module, [&](llvm::Function& function) {
           return plain_name_of(function) == "_M_get_node" &&
                  llvm::any_of(all_of_kind<llvm::CallBase>(function), uses_another_allocator);
         });
}

} // namespace

void check_node_iterators(llvm::Module& module) {
  if (!nodes_are_blocks(module)) return;
  for (llvm::Function& function : module) {
    const llvm::StringRef name = plain_name_of(function);
    if ((name != "operator*" && name != "operator->") || !is_library_file(file_of(function)) ||
        !(file_of(function).ends_with("/stl_list.h") || file_of(function).ends_with("/stl_tree.h")))
      continue;
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      if (call->getCalledOperand()->getName().ends_with("9_M_valptrEv"))
        CheckBuilder(call).check("ctlpool_check_node", {call->getArgOperand(0)});
    }
  }
}

} // namespace ctlpool::pass
