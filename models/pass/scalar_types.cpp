#include "pass/scalar_types.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/declarations.hpp"
#include "pass/pointer_types.hpp"

namespace ctlpool::pass {
namespace {

/// A tag has the outermost type first, and then that of the access.
llvm::StringRef name_in_tag(const llvm::MDNode* tag, unsigned index) {
  if (tag == nullptr) return "";
  const auto* const name = llvm::dyn_cast<llvm::MDString>(
      llvm::cast<llvm::MDNode>(tag->getOperand(index))->getOperand(0));
  return name != nullptr ? name->getString() : "";
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
void fill_in_types(const llvm::Module& module, llvm::MutableArrayRef<Tag> bytes,
                   const llvm::DIType* type) {
  const llvm::DIType* const element = element_of(type);
  const std::size_t size = size_in_bytes(element);
  if (size == 0 || unqualified(type)->isVector() ||
      element->getTag() == llvm::dwarf::DW_TAG_union_type)
    return;
  bytes = bytes.take_front(size_in_bytes(type));
  const auto* const whole = llvm::dyn_cast<llvm::DICompositeType>(element);
  if (whole == nullptr || whole->getTag() == llvm::dwarf::DW_TAG_enumeration_type) {
    std::ranges::fill(bytes, type_of_scalar(module, element));
    return;
  }
  for (std::size_t done = 0; done < bytes.size(); done += size) {
    for (const llvm::DIDerivedType* part : parts_of(*whole)) {
      const std::size_t offset = done + (part->getOffsetInBits() / CHAR_BIT);
      if (!part->isBitField() && !part->isVirtual() && !part->isArtificial() &&
          offset < bytes.size())
        fill_in_types(module, bytes.drop_front(offset), part->getBaseType());
    }
  }
}

} // namespace

bool has_a_file_in_c(const llvm::Module& module) {
  return llvm::any_of(module.debug_compile_units(),
                      [](const llvm::DICompileUnit* unit) { return !is_of_cpp(*unit); });
}

Tag number_of_type(const llvm::Module& module, llvm::StringRef name) {
  using namespace engine::cached;
  static llvm::StringMap<Tag> numbers{{"_Bool", 2}, {"_ZTSSt4byte", character_type}};
  static std::size_t next_enumeration = scalar_types.size();
  static std::size_t next_pointer = first_pointer_type;
  const auto [entry, is_new] = numbers.try_emplace(name, 0);
  if (!is_new) return entry->second;
  // In C these are other names for integers.
  const bool is_only_of_cpp = name.starts_with("_ZTS") || name.ends_with("_t");
  if (is_only_of_cpp && has_a_file_in_c(module)) return 0;
  if (const auto* const known = llvm::find(scalar_types, std::string_view(name));
      known != scalar_types.end())
    entry->second = known - scalar_types.begin();
  else if (name.ends_with("*"))
    entry->second = next_pointer < type_bits ? next_pointer++ : any_pointer_type;
  else if (name.starts_with("_ZTS")) // the last ones share a number
    entry->second = std::min<std::size_t>(next_enumeration++, spare_type - 1);
  return entry->second;
}

Tag type_in_tag(const llvm::Module& module, const llvm::MDNode* tag) {
  return number_of_type(module, name_in_tag(tag, 1));
}

Tag type_of_scalar(const llvm::Module& module, const llvm::DIType* type) {
  using namespace llvm::dwarf;
  type = unqualified(type);
  if (type != nullptr && type->getTag() == DW_TAG_atomic_type)
    type = unqualified(llvm::cast<llvm::DIDerivedType>(type)->getBaseType());
  if (type == nullptr) return 0;
  if (type->getTag() == DW_TAG_pointer_type) {
    const std::string name = name_of_pointer(type);
    return name.empty() ? engine::cached::any_pointer_type : number_of_type(module, name);
  }
  if (type->getTag() == DW_TAG_enumeration_type)
    return number_of_type(module, llvm::cast<llvm::DICompositeType>(type)->getIdentifier());
  llvm::StringRef name = type->getTag() == DW_TAG_base_type ? type->getName() : "";
  name.consume_front("unsigned ");
  return number_of_type(module, name);
}

Tags types_within(const llvm::Module& module, const llvm::DIType* type) {
  Tags types(size_in_bytes(element_of(type)));
  // An array of variable length has no size.
  if (!types.empty())
    fill_in_types(module, types, size_in_bytes(type) != 0 ? type : element_of(type));
  return types;
}

llvm::StringRef base_type_of(const llvm::Instruction& access) {
  return name_in_tag(access.getMetadata(llvm::LLVMContext::MD_tbaa), 0);
}

} // namespace ctlpool::pass
