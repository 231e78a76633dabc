#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

// What the source declares, where the code alone does not say it.
namespace ctlpool::pass {

/// Attaches its declaration to each of the user's local variables, since the debug records go.
void keep_declarations(llvm::Function& function);
/// Null if that has not been done for this one.
const llvm::DILocalVariable* declaration_of(const llvm::AllocaInst& local);

/// For a parameter that is passed in memory.
void copy_declaration(const llvm::Argument& parameter, llvm::AllocaInst& copy);
const llvm::DIGlobalVariable* declaration_of(const llvm::GlobalVariable& variable);
/// Null unless the value is the address of a local or a global one.
const llvm::DIType* type_of_variable(const llvm::Value* variable);

bool is_of_cpp(const llvm::DICompileUnit& unit);

/// Without typedefs and qualifiers.
const llvm::DIType* unqualified(const llvm::DIType* type);
/// The same, and without the dimensions of an array.
const llvm::DIType* element_of(const llvm::DIType* type);
/// The same, or null unless that is a class, a structure or a union.
const llvm::DICompositeType* as_a_class(const llvm::DIType* type);
/// It is 0 if the debug information does not say.
std::size_t size_in_bytes(const llvm::DIType* type);
/// Without the padding at its end, where a neighbour may lie and which nothing need ever write.
std::uint64_t data_size_of(const llvm::DIType* type);
/// The bases and the members that an object has.
llvm::SmallVector<const llvm::DIDerivedType*> parts_of(const llvm::DICompositeType& owner);

/// Null unless the function is a member of one.
const llvm::DICompositeType* class_of(const llvm::Function& function);
bool is_a_constructor(const llvm::Function& function);
/// The deleting destructor and the thunks do not count, since they call one that does.
bool is_a_destructor(const llvm::Function& function);
bool calls_a_destructor(const llvm::CallBase& call);

/// If the address goes into a variable, a parameter or a result that is declared as a pointer to a
/// number or a character: that type. Otherwise null.
const llvm::DIBasicType* declared_target_of(const llvm::Use& address);

} // namespace ctlpool::pass
