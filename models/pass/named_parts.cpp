#include "pass/named_parts.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/declarations.hpp"
#include "pass/expressions.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

bool is_evaluated_variable(const Token* name) {
  if (name[-1].text == "." || name[-1].text == "->") return false;
  const Token* before = name - 1;
  while (before->text == "(" || before->text == "*") --before;
  return before->text != "sizeof";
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
      !llvm::isa_and_nonnull<llvm::DICompositeType>(unqualified(variable->getType())))
    return std::nullopt;
  return Address{variable, offset.getZExtValue()};
}

/// For each mention of an address, the part that it names. None stands for the whole.
using Mentions = llvm::SmallVector<std::optional<Part>>;

bool is_an_array(const std::optional<Part>& part) {
  return part && (part->kind == Part::Kind::array || part->kind == Part::Kind::row);
}

/// Reads the text for some uses of one address.
struct MentionReader {
  Address address;
  Designated::Use use = Designated::Use::pointed_to;
  /// Texts within it that belong to other uses.
  llvm::SmallVector<Text> others{};

  void for_each_own_token(Text text, llvm::function_ref<void(const Token*, bool)> visit) const {
    for (const Token* token = text.first; token != text.last && !token->is_an_end(); ++token) {
      if (llvm::none_of(others, [&](Text other) { return other.has(token); }))
        for_each_token({token, token + 1}, visit);
    }
  }

  void add(const Token* name, Mentions& mentions, std::optional<std::uint64_t> goal = {}) const {
    const Designated found = designated_by(name, address.variable->getType(), goal);
    if (found.offset != address.offset || found.use != use) return;
    mentions.push_back(found.bounds && found.bounds->offset == found.offset ? found.bounds
                                                                            : std::nullopt);
  }

  [[nodiscard]] bool is_the_variable(const Token* name) const {
    return name->text == address.variable->getName() && is_evaluated_variable(name);
  }

  [[nodiscard]] Mentions direct_in(Text text) const {
    Mentions mentions;
    for_each_own_token(text, [&](const Token* name, bool /*is_a_macros*/) {
      if (is_the_variable(name)) add(name, mentions);
    });
    return mentions;
  }

  /// Clang puts the value of a const pointer or a reference where it is read.
  void add_aliases_in(Text text, Mentions& mentions) const {
    for_each_own_token(text, [&](const Token* name, bool /*is_a_macros*/) {
      if (!is_a_name(*name) || starts_a_call(name) || !is_evaluated_variable(name)) return;
      const std::optional<Text> value = last_value_of(name);
      if (!value || value->first == value->last) return;
      if (is_the_variable(value->last - 1) && name[1].text != "[" &&
          element_of(address.variable->getType()) == unqualified(address.variable->getType()))
        return add(name, mentions);
      if (const Mentions inner = MentionReader{address}.direct_in(*value); inner.size() == 1)
        mentions.push_back(inner.front());
    });
  }

  /// As in `NAME_OF(global)` or `MEMBER(global, name)`.
  [[nodiscard]] bool macro_may_add(llvm::StringRef member, Text text) const {
    bool has_a_macro = false;
    bool has_the_name = false;
    for_each_own_token(text, [&](const Token* token, bool is_a_macros) {
      has_a_macro |= is_a_macros;
      has_the_name |=
          token->text == member && token[1].text != "[" &&
          (token[-1].text == "." || token[-1].text == "->" ? is_a_macros : token[-1].text == ",");
    });
    return has_a_macro && has_the_name;
  }

  /// What `count` uses stand for, if all have this text.
  [[nodiscard]] std::optional<NamedPart> part_in(Text text, std::size_t count) const {
    Mentions mentions = direct_in(text);
    if (mentions.size() < count) add_aliases_in(text, mentions);
    bool is_named = !mentions.empty();
    if (!is_named) { // an index may be an enumerator, or another constant
      for_each_own_token(text, [&](const Token* name, bool /*is_a_macros*/) {
        if (!is_the_variable(name)) return;
        is_named = true;
        add(name, mentions, address.offset);
      });
    }
    if (const std::optional<Part> first = mentions.empty() ? std::nullopt : mentions.front();
        first && mentions.size() >= count && llvm::all_equal(mentions))
      return NamedPart{*first, true};
    for (const std::optional<Part>& part : mentions) {
      if (part && is_an_array(part)) return NamedPart{*part, false};
    }
    const auto array = member_array_at(address.variable->getType(), address.offset);
    if (array && (!is_named || macro_may_add(array->first, text)))
      return NamedPart{array->second, false};
    return std::nullopt;
  }
};

/// A use of an address, and its text.
struct Site {
  const llvm::Use* use;
  Designated::Use kind;
  Text text;
  bool is_an_argument;
  /// If the call stands in the text of a macro: its argument there.
  std::optional<Text> in_a_macro;
};

std::optional<Site> site_of(const llvm::Use& use) {
  const auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
  const Token* const place = token_at(user->getDebugLoc());
  // A loop over a range has its own pointers, which it makes at the colon.
  if (place->is_an_end() || place->text == ":" || use == llvm::getLoadStorePointerOperand(user))
    return std::nullopt;
  const auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(user);
  // A choice has the place of its condition, which may start with a call.
  const bool is_a_choice = llvm::isa<llvm::SelectInst, llvm::PHINode>(user);
  Site site{&use,
            step != nullptr && step->getNumIndices() == 2 ? Designated::Use::indexed
                                                          : Designated::Use::pointed_to,
            is_a_choice ? statement_around(place) : text_around(place), false, std::nullopt};
  const bool is_a_sum = step != nullptr && step->getNumIndices() == 1 && step->hasOneUse() &&
                        step->user_back()->getDebugLoc() == step->getDebugLoc();
  const std::optional<Text> argument = text_of_argument(is_a_sum ? *step->use_begin() : use);
  site.is_an_argument = argument && site.text.has(argument->first);
  if (site.is_an_argument) site.text = argument.value_or(site.text);
  else site.in_a_macro = argument;
  return site;
}

/// Whether the code itself shows that the whole is meant, as for an assignment of a structure.
bool is_taken_whole(const Site& site) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(site.use->getUser());
  if (call == nullptr || !call->isArgOperand(site.use)) return false;
  if (llvm::isa<llvm::MemIntrinsic>(call)) return !site.is_an_argument && !site.in_a_macro;
  const unsigned index = site.use->getOperandNo();
  return size_behind(*call, index) != 0 || call->isByValArgument(index);
}

std::optional<NamedPart> part_at(const Site& site, Address address, llvm::ArrayRef<Site> all) {
  MentionReader reader{address, site.kind};
  std::size_t count = 0;
  for (const Site& other : all) {
    if (other.kind != site.kind) continue;
    if (other.text == site.text) ++count;
    else if (other.is_an_argument && !other.text.has(site.text.first))
      reader.others.push_back(other.text);
  }
  const std::optional<NamedPart> named = reader.part_in(site.text, count);
  if (!named || named->is_sure) return named;
  if (is_taken_whole(site)) return std::nullopt;
  // A macro may use both its argument and that one's array.
  const auto array = member_array_at(address.variable->getType(), address.offset);
  if (site.in_a_macro && array && llvm::none_of(reader.direct_in(site.text), is_an_array)) {
    const Token* const last = site.in_a_macro->last - 1;
    if (last->text == array->first) return NamedPart{array->second, true};
    if (std::none_of(site.in_a_macro->first, last + 1, [&](const Token& token) {
          return token.text == "." || token.text == "->" || !definitions_of(token.text).empty();
        }))
      return std::nullopt;
  }
  return named;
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

bool has_designators(Text text) {
  return std::any_of(text.first, text.last, [](const Token& token) {
    const llvm::StringRef before = (&token)[-1].text;
    return (token.text == "." || token.text == "[") && (before == "{" || before == ",");
  });
}

} // namespace

llvm::SmallVector<InitialPointer> named_arrays_in(llvm::GlobalVariable& initialised,
                                                  const llvm::DIType* type, const Token* place) {
  const llvm::DataLayout& layout = initialised.getDataLayout();
  llvm::SmallVector<InitialPointer> all;
  list_pointers(*initialised.getInitializer(), 0, layout, all);
  std::map<Address, llvm::SmallVector<InitialPointer>> by_address;
  for (const InitialPointer& pointer : all) {
    if (const std::optional<Address> address = address_in(*pointer.value, layout))
      by_address[*address].push_back(pointer);
  }
  llvm::SmallVector<InitialPointer> named;
  const Text text{place, end_of_brackets(place, true)};
  for (const auto& [address, pointers] : by_address) {
    const MentionReader reader{address};
    const Mentions mentions = reader.direct_in(text);
    const bool are_in_order =
        mentions.size() == pointers.size() && !llvm::all_equal(mentions) && !has_designators(text);
    const std::optional<NamedPart> common = reader.part_in(text, pointers.size());
    for (const auto& [index, pointer] : llvm::enumerate(pointers)) {
      std::optional<NamedPart> own = common;
      if (are_in_order) {
        const std::optional<Part>& part = mentions[index];
        own = part ? std::optional(NamedPart{*part, true}) : std::nullopt;
      }
      if (own && is_an_array(own->part) &&
          (own->is_sure || size_in_bytes(pointee_at(type, pointer.offset)) <= own->part.size))
        named.push_back({pointer.offset, pointer.value, *own});
    }
  }
  llvm::sort(named, [](const auto& one, const auto& other) { return one.offset < other.offset; });
  return named;
}

NamedParts::NamedParts(llvm::Function& function) {
  if (!is_the_programs_own(function)) return;
  std::map<Address, llvm::SmallVector<Site>> all_sites;
  for (const llvm::Instruction& user : llvm::instructions(function)) {
    if (user.hasMetadata(llvm::LLVMContext::MD_nosanitize)) continue;
    for (const llvm::Use& use : user.operands()) {
      const std::optional<Address> address = address_in(*use, function.getDataLayout());
      if (!address) continue;
      if (const std::optional<Site> site = site_of(use)) all_sites[*address].push_back(*site);
    }
  }
  for (const auto& [address, sites] : all_sites) {
    for (const Site& site : sites) {
      if (const auto named = part_at(site, address, sites)) parts_.emplace(site.use, *named);
    }
  }
}

std::optional<NamedPart> NamedParts::at(const llvm::Use& use) const {
  const auto found = parts_.find(&use);
  return found != parts_.end() ? std::optional(found->second) : std::nullopt;
}

} // namespace ctlpool::pass
