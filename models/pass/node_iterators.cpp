#include "pass/node_iterators.hpp"

#include "pass/check_builder.hpp"
#include "pass/program.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

void mark_nodes_in(llvm::Function& function) {
  const llvm::StringRef name = plain_name_of(function);
  if (name == "operator*" || name == "operator->") {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      if (call->getCalledOperand()->getName().ends_with("9_M_valptrEv"))
        CheckBuilder(call).check("ctlpool_check_node", {call->getArgOperand(0)});
    }
    return;
  }
  for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function)) {
    if (name == "_List_node_header" || name == "_Rb_tree_header")
      CheckBuilder(exit).check("ctlpool_mark_end_node", {function.getArg(0)});
    else if (name == "_M_get_node") // an arena may have had a container there
      clear_before(*exit, exit->getReturnValue(), 1, engine::cached::starts_an_end_node);
  }
}

} // namespace

void check_node_iterators(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const llvm::StringRef file = file_of(function);
    if ((file.ends_with("/stl_list.h") || file.ends_with("/stl_tree.h")) && is_library_file(file))
      mark_nodes_in(function);
  }
}

} // namespace ctlpool::pass
