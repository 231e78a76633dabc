#include "pass/type_names.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/declarations.hpp"

namespace ctlpool::pass {
namespace {

/// Marks a type that is compatible with several, such as a function with no prototype.
constexpr char in_doubt = '?';

std::string name_of_a_number(const llvm::Module& module, llvm::StringRef name) {
  if (name.ends_with("_t") && has_a_file_in_c(module)) return {in_doubt}; // in C an alias
  if (!name.consume_front("unsigned ")) name.consume_front("signed ");
  return name == "_Bool" ? "bool" : name.str();
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
std::string name_of_type(const llvm::Module& module, const llvm::DIType* type) {
  using namespace llvm::dwarf;
  type = unqualified(type);
  if (type == nullptr) return "void";
  if (const auto* const function = llvm::dyn_cast<llvm::DISubroutineType>(type)) {
    const llvm::DITypeRefArray parts = function->getTypeArray();
    if (parts.size() == 2 && parts[1] == nullptr) return {in_doubt};
    std::string name = "(";
    for (const llvm::DIType* part : parts) name += name_of_type(module, part) + ",";
    return name + ")";
  }
  if (const auto* const derived = llvm::dyn_cast<llvm::DIDerivedType>(type))
    return name_of_type(module, derived->getBaseType()) +
           (type->getTag() == DW_TAG_pointer_type  ? "*"
            : type->getTag() == DW_TAG_atomic_type ? ""
                                                   : "&");
  const auto* const whole = llvm::dyn_cast<llvm::DICompositeType>(type);
  if (whole == nullptr) return name_of_a_number(module, type->getName());
  if (type->getTag() == DW_TAG_array_type)
    return size_in_bytes(type) == 0 ? std::string{in_doubt}
                                    : name_of_type(module, element_of(type)) + "[" +
                                          std::to_string(size_in_bytes(type)) + "]";
  if (!has_a_file_in_c(module)) return name_of_composite(module, *whole);
  if (type->getTag() == DW_TAG_enumeration_type) return name_of_type(module, whole->getBaseType());
  // One file may know only the tag.
  return type->getName().empty() ? name_of_composite(module, *whole) : type->getName().str();
}

} // namespace

bool has_a_file_in_c(const llvm::Module& module) {
  return llvm::any_of(module.debug_compile_units(),
                      [](const llvm::DICompileUnit* unit) { return !is_of_cpp(*unit); });
}

std::string name_of_pointer(const llvm::Module& module, const llvm::DIType& pointer) {
  const std::string name = name_of_type(module, &pointer);
  return llvm::StringRef(name).rtrim('*') == "void" || name.find(in_doubt) != std::string::npos
             ? ""
             : name;
}

std::string name_of_composite(const llvm::Module& module, const llvm::DICompositeType& type) {
  // In C, the structures of two files are one type if their tags and members agree.
  if (has_a_file_in_c(module)) {
    std::string name = type.getName().str();
    for (const llvm::DIDerivedType* part : parts_of(type)) name += ("." + part->getName()).str();
    return name;
  }
  // One with no identifier is known to a single file.
  return !type.getIdentifier().empty()
             ? type.getIdentifier().str()
             : "_ZTS" + std::to_string(reinterpret_cast<std::uintptr_t>(&type));
}

} // namespace ctlpool::pass
