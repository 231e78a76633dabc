#pragma once

#include <llvm/IR/Module.h>

// These write the section that support/object_names.hpp describes, and change no instruction. They
// must see the code before any optimisation, while each address still shows which variable and
// member it was made from.
namespace ctlpool::pass {

void name_objects_of_model(llvm::Module& module);
void name_objects_of_program(llvm::Module& module);

} // namespace ctlpool::pass
