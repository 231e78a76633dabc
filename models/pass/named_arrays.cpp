#include "pass/named_arrays.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// What an expression such as `table[1].inner.name` stands for.
struct Designated {
  const llvm::DIType* type;
  std::uint64_t offset = 0;
  bool is_a_member = false;
};

// NOLINTNEXTLINE(misc-no-recursion): through bases and members with no name
std::optional<Designated> member_named(llvm::StringRef name, const Designated& whole) {
  const auto* const owner = llvm::dyn_cast_or_null<llvm::DICompositeType>(unqualified(whole.type));
  if (owner == nullptr) return std::nullopt;
  for (const llvm::DIDerivedType* part : parts_of(*owner)) {
    const Designated member{part->getBaseType(),
                            whole.offset + (part->getOffsetInBits() / CHAR_BIT),
                            owner->getTag() != llvm::dwarf::DW_TAG_union_type};
    if (part->getName() == name) return member;
    if (!part->getName().empty() || part->isVirtual()) continue;
    if (const std::optional<Designated> inner = member_named(name, member)) return inner;
  }
  return std::nullopt;
}

/// Follows the members and the constant indices of structures that come after a variable's name.
Designated designated_by(const Token* name, const llvm::DIType* type) {
  Designated found{type};
  for (const Token* next = name + 1;;) {
    Designated whole = found;
    if (std::uint64_t index = 0; next->text == "[" && !next[1].text.getAsInteger(0, index) &&
                                 next[2].text == "]" && element_of(found.type) != found.type) {
      whole = {element_of(found.type),
               found.offset + (index * size_in_bytes(element_of(found.type)))};
      next += 3;
    }
    const auto member = next->text == "." ? member_named(next[1].text, whole) : std::nullopt;
    if (!member) return found;
    found = *member;
    next += 2;
  }
}

bool is_evaluated_variable(const Token* name) {
  if (name[-1].text == "." || name[-1].text == "->") return false;
  const Token* before = name - 1;
  while (before->text == "(" || before->text == "*") --before;
  return before->text != "sizeof";
}

struct Text {
  const Token* first;
  const Token* last;
};

Text statement_around(const Token* place) {
  Text text{place, place};
  while (!place->is_an_end() && !text.first[-1].is_an_end() && text.first[-1].text != ";")
    --text.first;
  while (!text.last->is_an_end() && text.last->text != ";") ++text.last;
  return text;
}

bool starts_a_call(const Token* place) {
  return !place->is_an_end() && place[1].text == "(" && llvm::isAlpha(place->text.front());
}

/// The call or the macro at that place, or else its statement.
Text text_around(const Token* place) {
  return starts_a_call(place) ? Text{place, end_of_brackets(place + 2, false)}
                              : statement_around(place);
}

/// Unless a macro makes the call, or the text's arguments are not those of the code.
std::optional<Text> text_of_argument(const llvm::Use& use, const Token* place) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  if (call == nullptr || !starts_a_call(place) || !definitions_of(place->text).empty())
    return std::nullopt;
  llvm::SmallVector<Text> arguments{{place + 2, nullptr}};
  const Token* token = place + 2;
  for (int depth = 0; !token->is_an_end() && (depth += token->nesting()) >= 0; ++token) {
    if (depth != 0 || token->text != ",") continue;
    arguments.back().last = token;
    arguments.push_back({token + 1, nullptr});
  }
  arguments.back().last = token;
  const unsigned hidden = llvm::isa<llvm::MemIntrinsic>(call) ? 1 : 0; // whether it is volatile
  if (arguments.size() + hidden != call->arg_size() || use.getOperandNo() >= arguments.size() ||
      call->hasStructRetAttr() || call->getParamDereferenceableOrNullBytes(0) != 0)
    return std::nullopt;
  return arguments[use.getOperandNo()];
}

/// A constant address in a global that has parts.
struct Address {
  const llvm::DIGlobalVariable* variable;
  std::uint64_t offset;

  auto operator<=>(const Address&) const = default;
};

std::optional<Address> address_in(const llvm::Value& value, const llvm::DataLayout& layout) {
  if (!llvm::isa<llvm::Constant>(value) || !value.getType()->isPointerTy()) return std::nullopt;
  llvm::APInt offset(64, 0);
  const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(
      value.stripAndAccumulateConstantOffsets(layout, offset, true));
  const llvm::DIGlobalVariable* const variable =
      global != nullptr ? declaration_of(*global) : nullptr;
  if (variable == nullptr ||
      !llvm::isa_and_nonnull<llvm::DICompositeType>(element_of(variable->getType())))
    return std::nullopt;
  return Address{variable, offset.getZExtValue()};
}

/// The const pointers that have an address, with the array that each was made from, or null.
using Aliases = llvm::StringMap<const llvm::DIType*>;

/// For each mention of the address: the array that it names, or null.
// NOLINTNEXTLINE(misc-no-recursion): through the macros
void list_mentions(Text text, Address address, const Aliases& aliases, int depth,
                   llvm::SmallVectorImpl<const llvm::DIType*>& mentions) {
  constexpr int deepest_macro = 4;
  for (const Token* name = text.first; name != text.last && !name->is_an_end(); ++name) {
    if (!is_evaluated_variable(name)) continue;
    if (const auto definitions = definitions_of(name->text);
        definitions.size() == 1 && depth < deepest_macro)
      list_mentions({definitions.front(), nullptr}, address, aliases, depth + 1, mentions);
    if (aliases.contains(name->text)) mentions.push_back(aliases.lookup(name->text));
    if (name->text != address.variable->getName()) continue;
    const Designated part = designated_by(name, address.variable->getType());
    const bool is_an_array = part.is_a_member && element_of(part.type) != unqualified(part.type);
    if (part.offset == address.offset) mentions.push_back(is_an_array ? part.type : nullptr);
  }
}

/// Null unless each mention of the address names the array, and there are enough for its `uses`.
/// There are too few if a global reference stands for the variable.
const llvm::DIType* array_named_in(Text text, Address address, std::size_t uses,
                                   const Aliases& aliases) {
  llvm::SmallVector<const llvm::DIType*> mentions;
  list_mentions(text, address, aliases, 0, mentions);
  return mentions.size() >= uses && llvm::all_equal(mentions) ? mentions.front() : nullptr;
}

NamedArray describe_array(const llvm::DIType* type) {
  return {size_in_bytes(type), size_in_bytes(element_of(type)) == 1};
}

/// Clang puts the value of such a variable where it is read.
const llvm::DILocalVariable* const_pointer_set_by(const llvm::User& user) {
  const auto* const local = llvm::isa<llvm::StoreInst>(user)
                                ? llvm::dyn_cast<llvm::AllocaInst>(user.getOperand(1))
                                : nullptr;
  const llvm::DILocalVariable* const variable = local != nullptr ? declaration_of(*local) : nullptr;
  return variable != nullptr && variable->getType()->getTag() != llvm::dwarf::DW_TAG_pointer_type
             ? variable
             : nullptr;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
void list_pointers(llvm::Constant& value, std::uint64_t offset, const llvm::DataLayout& layout,
                   llvm::SmallVectorImpl<InitialPointer>& pointers) {
  if (address_in(value, layout)) pointers.push_back({offset, &value, {}});
  if (!llvm::isa<llvm::ConstantAggregate>(value)) return;
  auto* const structure = llvm::dyn_cast<llvm::StructType>(value.getType());
  for (const llvm::Use& part : value.operands()) {
    const unsigned index = part.getOperandNo();
    list_pointers(*llvm::cast<llvm::Constant>(part),
                  offset + (structure != nullptr
                                ? layout.getStructLayout(structure)->getElementOffset(index)
                                : layout.getTypeAllocSize(part->getType()) * index),
                  layout, pointers);
  }
}

} // namespace

llvm::SmallVector<InitialPointer> named_arrays_in(llvm::GlobalVariable& initialised,
                                                  const Token* place) {
  const llvm::DataLayout& layout = initialised.getDataLayout();
  llvm::SmallVector<InitialPointer> all;
  list_pointers(*initialised.getInitializer(), 0, layout, all);
  std::map<Address, llvm::SmallVector<InitialPointer>> by_address;
  for (const InitialPointer& pointer : all) {
    if (const std::optional<Address> address = address_in(*pointer.value, layout))
      by_address[*address].push_back(pointer);
  }
  llvm::SmallVector<InitialPointer> named;
  for (const auto& [address, pointers] : by_address) {
    const llvm::DIType* const array =
        array_named_in({place, end_of_brackets(place, true)}, address, pointers.size(), {});
    if (array == nullptr) continue;
    for (const InitialPointer& pointer : pointers)
      named.push_back({pointer.offset, pointer.value, describe_array(array)});
  }
  llvm::sort(named, [](const auto& one, const auto& other) { return one.offset < other.offset; });
  return named;
}

NamedArrays::NamedArrays(llvm::Function& function) {
  if (!is_the_programs_own(function)) return;
  std::map<Address, llvm::SmallVector<std::pair<const llvm::Use*, const Token*>>> all_uses;
  for (const llvm::Instruction& user : llvm::instructions(function)) {
    if (user.hasMetadata(llvm::LLVMContext::MD_nosanitize)) continue;
    for (const llvm::Use& use : user.operands()) {
      if (const std::optional<Address> address = address_in(*use, function.getDataLayout()))
        all_uses[*address].emplace_back(&use, token_at(user.getDebugLoc()));
    }
  }
  for (const auto& [address, uses] : all_uses) {
    Aliases aliases;
    for (const auto& [use, place] : uses) {
      if (place->is_an_end() || *use == llvm::getLoadStorePointerOperand(use->getUser())) continue;
      const std::optional<Text> argument = text_of_argument(*use, place);
      const Text text = argument.value_or(text_around(place));
      const std::size_t count = llvm::count_if(llvm::make_second_range(uses), [&](const Token* at) {
        return std::less_equal()(text.first, at) && std::less_equal()(at, text.last);
      });
      const llvm::DIType* const array = array_named_in(
          text, address, argument ? count + 1 : std::max<std::size_t>(count, 1), aliases);
      if (array != nullptr) arrays_.emplace(use, describe_array(array));
      if (const llvm::DILocalVariable* const alias = const_pointer_set_by(*use->getUser()))
        aliases[alias->getName()] = array;
    }
  }
}

std::optional<NamedArray> NamedArrays::at(const llvm::Use& use) const {
  const auto found = arrays_.find(&use);
  return found != arrays_.end() ? std::optional(found->second) : std::nullopt;
}

} // namespace ctlpool::pass
