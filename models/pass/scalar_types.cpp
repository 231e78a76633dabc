#include "pass/scalar_types.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/type_names.hpp"

namespace ctlpool::pass {
namespace {

using namespace engine::cached;

/// Gives each name of one kind of type a number of its own.
struct Numbering {
  Tag first;
  Tag end;
  const char* kind;
  llvm::StringMap<Tag> known{};

  Tag of(const llvm::Module& module, llvm::StringRef name) {
    const auto [entry, is_new] =
        known.try_emplace(name, std::min<Tag>(first + known.size(), end - 1));
    if (is_new && known.size() == end - first + 1 && has_strict_aliasing(module))
      module.getContext().emitError("the checker cannot tell more than " +
                                    llvm::Twine(end - first) + " " + kind +
                                    " apart; pass -fno-strict-aliasing");
    return entry->second;
  }
};

Numbering enumerations{first_enumeration_type, first_pointer_type, "enumerations"};
Numbering pointers{first_pointer_type, type_bits + 1, "types of pointers"};
Numbering owners{(no_such_owner >> owner_shift) + 1, (owner_bits >> owner_shift) + 1, "structures"};
Numbering ended_classes{1, owners.end, "classes that are destroyed in place"};

/// By the name that clang's alias analysis gives it.
Tag number_of_type(const llvm::Module& module, llvm::StringRef name) {
  if (name == "_Bool") name = "bool";
  if (name == "_ZTSSt4byte") return character_type;
  // In C these are other names for integers.
  if ((name.starts_with("_ZTS") || name.ends_with("_t")) && has_a_file_in_c(module)) return 0;
  if (name.starts_with("_ZTS")) return enumerations.of(module, name);
  const auto* const known = llvm::find(scalar_types, std::string_view(name));
  return known != scalar_types.end() ? known - scalar_types.begin() : 0;
}

/// A tag has the outermost type first, and then that of the access.
llvm::StringRef name_in_tag(const llvm::MDNode* tag, unsigned index) {
  if (tag == nullptr) return "";
  const auto* const name = llvm::dyn_cast<llvm::MDString>(
      llvm::cast<llvm::MDNode>(tag->getOperand(index))->getOperand(0));
  return name != nullptr ? name->getString() : "";
}

/// The library keeps the element of a node, of make_shared and of an optional in such a class.
const llvm::DIType* only_tenant_of(const llvm::DICompositeType& storage) {
  const llvm::StringRef name = storage.getName();
  const bool is_one =
      name.starts_with("__aligned_membuf<") || name.starts_with("__aligned_buffer<") ||
      (name.starts_with("_Storage<") && storage.getFilename().ends_with("/optional"));
  return is_one && !storage.getTemplateParams().empty() ? storage.getTemplateParams()[0]->getType()
                                                        : nullptr;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
void fill_in_types(const llvm::Module& module, llvm::MutableArrayRef<Tag> bytes,
                   const llvm::DIType* type, Tag owner) {
  const llvm::DIType* const element = element_of(type);
  const std::size_t size = size_in_bytes(element);
  if (size == 0 || unqualified(type)->isVector()) return;
  bytes = bytes.take_front(size_in_bytes(type));
  const llvm::DICompositeType* const whole = as_a_class(element);
  if (whole == nullptr) {
    const Tag scalar = type_of_scalar(module, element);
    std::ranges::fill(bytes, scalar > character_type ? scalar | owner : scalar);
    return;
  }
  if (const llvm::DIType* const tenant = only_tenant_of(*whole))
    return fill_in_types(module, bytes, tenant, 0);
  if (whole->getTag() == llvm::dwarf::DW_TAG_union_type) return;
  owner = owners.known.lookup(name_of_composite(module, *whole)) << owner_shift;
  for (const llvm::DIDerivedType* part : parts_of(*whole)) {
    const std::size_t offset = part->getOffsetInBits() / CHAR_BIT;
    if (!part->isBitField() && !part->isVirtual() && !part->isArtificial() && offset < bytes.size())
      fill_in_types(module, bytes.drop_front(offset), part->getBaseType(), owner);
  }
  for (std::size_t byte = size; byte < bytes.size(); ++byte) bytes[byte] = bytes[byte - size];
}

} // namespace

bool has_strict_aliasing(const llvm::Module& module) {
  const llvm::Function* const main = module.getFunction(users_main);
  return main != nullptr && main->getFnAttribute(support::aliasing_attribute).getValueAsString() ==
                                llvm::StringRef(support::strict_aliasing);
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
    const std::string name = name_of_pointer(module, *type);
    return name.empty() ? any_pointer_type : pointers.of(module, name);
  }
  if (type->getTag() == DW_TAG_enumeration_type)
    return has_a_file_in_c(module)
               ? 0
               : number_of_type(
                     module, name_of_composite(module, *llvm::cast<llvm::DICompositeType>(type)));
  llvm::StringRef name = type->getTag() == DW_TAG_base_type ? type->getName() : "";
  name.consume_front("unsigned ");
  return number_of_type(module, name);
}

Tag tag_of_owner(const llvm::Module& module, const llvm::DIType* structure) {
  const llvm::DICompositeType* const whole = as_a_class(structure);
  return whole != nullptr ? owners.of(module, name_of_composite(module, *whole)) << owner_shift : 0;
}

Tag tag_of_ended_class(const llvm::Module& module, const llvm::DICompositeType& type) {
  return ended_classes.of(module, name_of_composite(module, type)) << owner_shift;
}

Tags types_within(const llvm::Module& module, const llvm::DIType* type) {
  Tags types(size_in_bytes(element_of(type)));
  // An array of variable length has no size.
  if (!types.empty())
    fill_in_types(module, types, size_in_bytes(type) != 0 ? type : element_of(type), 0);
  return types;
}

bool has_a_type(const Tags& types) { return llvm::any_of(types, is_a_type); }

llvm::StringRef base_type_of(const llvm::Instruction& access) {
  return name_in_tag(access.getMetadata(llvm::LLVMContext::MD_tbaa), 0);
}

} // namespace ctlpool::pass
