#include "pass/aliasing.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/seals.hpp"
#include "pass/source_text.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::character_type;
using engine::cached::scalar_types;

bool has_strict_aliasing(const llvm::Module& module) {
  const llvm::Function* const main = module.getFunction(users_main);
  return main != nullptr && main->getFnAttribute(support::aliasing_attribute).getValueAsString() ==
                                llvm::StringRef(support::strict_aliasing);
}

bool has_a_file_in_c(const llvm::Module& module) {
  return llvm::any_of(module.debug_compile_units(),
                      [](const llvm::DICompileUnit* unit) { return !is_of_cpp(*unit); });
}

/// It is 0 for a type that is not followed.
Tag number_of_type(const llvm::Module& module, llvm::StringRef name) {
  static llvm::StringMap<Tag> numbers{{"_Bool", 2}, {"_ZTSSt4byte", character_type}};
  static std::size_t next_enumeration = scalar_types.size();
  const auto [entry, is_new] = numbers.try_emplace(name, 0);
  if (!is_new) return entry->second;
  // In C these are other names for integers.
  const bool is_only_of_cpp = name.starts_with("_ZTS") || name.ends_with("_t");
  if (is_only_of_cpp && has_a_file_in_c(module)) return 0;
  if (const auto* const known = llvm::find(scalar_types, std::string_view(name));
      known != scalar_types.end())
    entry->second = known - scalar_types.begin();
  else if (name.starts_with("_ZTS")) // the last ones share a number
    entry->second = std::min<std::size_t>(next_enumeration++, engine::cached::type_bits);
  return entry->second;
}

/// A tag has the outermost type first, and then that of the access.
llvm::StringRef name_in_tag(const llvm::MDNode* tag, unsigned index) {
  if (tag == nullptr) return "";
  const auto* const name = llvm::dyn_cast<llvm::MDString>(
      llvm::cast<llvm::MDNode>(tag->getOperand(index))->getOperand(0));
  return name != nullptr ? name->getString() : "";
}

/// As a tag would give it.
llvm::StringRef name_of_scalar(const llvm::DIType& type) {
  using namespace llvm::dwarf;
  if (type.getTag() == DW_TAG_pointer_type) return "any pointer";
  if (type.getTag() == DW_TAG_enumeration_type)
    return llvm::cast<llvm::DICompositeType>(type).getIdentifier();
  llvm::StringRef name = type.getTag() == DW_TAG_base_type ? type.getName() : "";
  name.consume_front("unsigned ");
  return name;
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
    std::ranges::fill(bytes, number_of_type(module, name_of_scalar(*element)));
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

bool has_a_type(const Tags& types) {
  return llvm::any_of(types, [](Tag type) { return type > character_type; });
}

Tags declared_types_of(const llvm::GlobalVariable& variable) {
  const llvm::DIGlobalVariable* const source = declaration_of(variable);
  if (source == nullptr || is_library_file(source->getFilename()) ||
      !has_strict_aliasing(*variable.getParent()))
    return {};
  Tags types = types_within(*variable.getParent(), source->getType());
  return has_a_type(types) ? types : Tags();
}

bool is_a_scalar(const llvm::DIType* type) {
  return unqualified(type) != nullptr && !name_of_scalar(*unqualified(type)).empty();
}

/// One that is only used by its name, and as its own type, needs no marker.
void fix_type_of(llvm::AllocaInst& local) {
  const llvm::DILocalVariable* const source = declaration_of(local);
  if (source == nullptr || !local.isStaticAlloca() || !is_a_scalar(source->getType())) return;
  const Tags type = types_within(*local.getModule(), source->getType());
  if (!has_a_type(type) || llvm::all_of(local.users(), [&](const llvm::User* user) {
        if (llvm::getLoadStorePointerOperand(user) != &local)
          return llvm::isa<llvm::LifetimeIntrinsic>(user) || is_a_seal(user);
        const Tag used_as =
            description_of(*llvm::cast<llvm::Instruction>(user)) & engine::cached::type_bits;
        return used_as <= character_type || used_as == type[0];
      }))
    return;
  auto starts = markers_of(local, llvm::Intrinsic::lifetime_start);
  if (starts.empty()) starts.push_back(&local);
  for (llvm::Instruction* start : starts)
    mark_bytes(*start->getNextNode(), fix_type, &local, type.size(), &type);
}

/// Only the text shows that the operand of a builtin is a member, which may be a union's.
bool names_a_member(const llvm::LoadInst& atomic) {
  if (!atomic.getDebugLoc()) return true;
  const Token* const name = token_at(atomic.getDebugLoc());
  if (name->is_an_end() || name[1].text != "(") return true;
  if (name[2].text == "(" || name[2].text.ends_with("_cast")) return false;
  return std::any_of(name, end_of_brackets(name + 2, false),
                     [](const Token& token) { return token.text == "." || token.text == "->"; });
}

/// An atomic load has no tag, but clang passes its result through a temporary, whose read has.
void describe_atomic_reads_behind(llvm::Instruction& access, Tag type) {
  auto* const temporary = llvm::dyn_cast<llvm::AllocaInst>(access.getOperand(0));
  if (!llvm::isa<llvm::LoadInst>(access) || temporary == nullptr ||
      declaration_of(*temporary) != nullptr)
    return;
  for (llvm::User* user : temporary->users()) {
    auto* const load = llvm::isa<llvm::StoreInst>(user)
                           ? llvm::dyn_cast<llvm::LoadInst>(user->getOperand(0))
                           : nullptr;
    if (load != nullptr && load->isAtomic() && description_of(*load) == 0 && !names_a_member(*load))
      add_to_description(*load, type);
  }
}

class AccessTyper {
public:
  AccessTyper(llvm::Function& function, bool is_strict)
      : function_(function), module_(*function.getParent()), is_strict_(is_strict),
        is_own_(is_the_programs_own(function)) {}

  void mark(llvm::Instruction& access) {
    const llvm::MDNode* const tag = access.getMetadata(llvm::LLVMContext::MD_tbaa);
    if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(&access)) {
      if (!declare_variable(access, fill->getRawDest())) declare_copied(*fill);
    } else if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(&access);
               store != nullptr && tag == nullptr) {
      declare_variable(access, store->getPointerOperand()); // a structure that came in registers
    } else if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) && !access.isAtomic()) {
      const Tag type = number_of_type(module_, name_in_tag(tag, 1));
      if (is_worth_a_type(access, type)) add_to_description(access, type);
      if (is_strict_ && is_own_ && type > character_type)
        describe_atomic_reads_behind(access, type);
    } else if (llvm::isa<llvm::LoadInst>(access) && is_strict_ &&
               plain_name_of(function_) == "load" && wraps_atomics(file_of(function_))) {
      const llvm::DIType* const result = function_.getSubprogram()->getType()->getTypeArray()[0];
      const Tags types = is_a_scalar(result) ? types_within(module_, result) : Tags();
      if (has_a_type(types)) add_to_description(access, types[0]);
    }
  }

private:
  /// Libraries are full of their own pointers and sizes, whose checks would only cost time.
  [[nodiscard]] bool is_bookkeeping(Tag type) const {
    return !is_own_ && type < scalar_types.size() &&
           llvm::is_contained<std::string_view>({"any pointer", "long", "bool"},
                                                scalar_types.at(type));
  }

  [[nodiscard]] bool is_worth_a_type(const llvm::Instruction& access, Tag type) const {
    const bool writes = llvm::isa<llvm::StoreInst>(access);
    if (type != 0 && writes && description_of(access) != 0)
      return true; // see destroyed_objects.hpp
    if (type <= character_type || !is_strict_) return false;
    if (!is_bookkeeping(type)) return true;
    const llvm::StringRef base = base_type_of(access);
    return !base.starts_with("_ZTS") && (writes || base != "any pointer");
  }

  void declare_after(llvm::Instruction& write, llvm::Value* address, llvm::Value* size,
                     const Tags& types) const {
    if (is_strict_ && has_a_type(types))
      emit_tag_call(*write.getNextNode(), declare_types, {address, size}, &types);
  }

  /// A later write may put another object into the variable's storage.
  bool declare_variable(llvm::Instruction& write, llvm::Value* address) {
    auto* const local = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(address));
    const llvm::DILocalVariable* const source =
        is_own_ && local != nullptr && local->isStaticAlloca() ? declaration_of(*local) : nullptr;
    if (source == nullptr || element_of(source->getType()) == nullptr ||
        (write.getDebugLoc() && write.getDebugLoc().getLine() != source->getLine()) ||
        local->getAllocatedType()->isSingleValueType())
      return false;
    declare_after(write, local,
                  llvm::ConstantInt::get(llvm::Type::getInt64Ty(module_.getContext()),
                                         *local->getAllocationSize(module_.getDataLayout())),
                  types_within(module_, source->getType()));
    return true;
  }

  /// Unlike memcpy, an assignment or a container copies objects of a known type.
  void declare_copied(llvm::MemIntrinsic& copy) {
    Tags types;
    if (const llvm::MDNode* const fields = copy.getMetadata(llvm::LLVMContext::MD_tbaa_struct)) {
      types =
          types_of_fields(*fields, llvm::cast<llvm::ConstantInt>(copy.getLength())->getZExtValue());
      if (llvm::all_of(types, [this](Tag type) { return type == 0 || is_bookkeeping(type); }))
        return;
    } else if (!is_own_ && llvm::isa<llvm::MemMoveInst>(copy) &&
               llvm::is_contained({"__copy_m", "__copy_move_b", "__relocate_a_1"},
                                  plain_name_of(function_))) {
      const llvm::DITemplateParameterArray parameters =
          function_.getSubprogram()->getTemplateParams();
      if (!parameters.empty()) types = types_within(module_, parameters[0]->getType());
    }
    declare_after(copy, copy.getRawDest(), copy.getLength(), types);
  }

  /// Each field is an offset, a size and a tag.
  [[nodiscard]] Tags types_of_fields(const llvm::MDNode& fields, std::size_t size) const {
    const auto number_at = [&](unsigned index) {
      return llvm::mdconst::extract<llvm::ConstantInt>(fields.getOperand(index))->getZExtValue();
    };
    Tags types(size);
    for (unsigned index = 0; index + 2 < fields.getNumOperands(); index += 3) {
      const auto* const tag = llvm::cast_or_null<llvm::MDNode>(fields.getOperand(index + 2));
      std::ranges::fill(llvm::MutableArrayRef(types)
                            .drop_front(std::min(number_at(index), size))
                            .take_front(number_at(index + 1)),
                        number_of_type(module_, name_in_tag(tag, 1)));
    }
    return types;
  }

  llvm::Function& function_;
  llvm::Module& module_;
  bool is_strict_;
  bool is_own_;
};

} // namespace

void mark_access_types(llvm::Module& module) {
  const bool is_strict = has_strict_aliasing(module);
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    AccessTyper typer(function, is_strict);
    const bool is_the_checkers = file_of(function).starts_with(support::checker_prefix);
    for (llvm::Instruction* access : all_of_kind<llvm::Instruction>(function)) {
      if (!is_the_checkers && !access->hasMetadata(llvm::LLVMContext::MD_nosanitize))
        typer.mark(*access);
      access->setMetadata(llvm::LLVMContext::MD_tbaa, nullptr);
      access->setMetadata(llvm::LLVMContext::MD_tbaa_struct, nullptr);
    }
    if (!is_strict || !is_the_programs_own(function)) continue;
    for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) fix_type_of(*local);
  }
}

Tags types_within(const llvm::Module& module, const llvm::DIType* type) {
  Tags types(size_in_bytes(element_of(type)));
  if (!types.empty()) fill_in_types(module, types, type);
  return types;
}

llvm::StringRef base_type_of(const llvm::Instruction& access) {
  return name_in_tag(access.getMetadata(llvm::LLVMContext::MD_tbaa), 0);
}

void declare_types_of(const llvm::GlobalVariable& variable, llvm::Value* address,
                      llvm::IRBuilder<>& builder) {
  const Tags types = declared_types_of(variable);
  if (types.empty()) return;
  llvm::Instruction* const place = builder.CreateUnreachable(); // the block has no end yet
  emit_tag_call(*place, declare_types,
                {address, builder.getInt64(
                              variable.getDataLayout().getTypeAllocSize(variable.getValueType()))},
                &types);
  if (!variable.isConstant() && is_a_scalar(declaration_of(variable)->getType()))
    mark_bytes(*place, fix_type, address, types.size(), &types);
  place->eraseFromParent();
}

bool is_read_as_declared(const llvm::GlobalVariable& constant, std::uint64_t offset,
                         const llvm::LoadInst& read) {
  const std::uint32_t type = description_of(read);
  const Tags types = type != 0 ? declared_types_of(constant) : Tags();
  return types.empty() || types[offset % types.size()] <= character_type ||
         types[offset % types.size()] == type;
}

} // namespace ctlpool::pass
