#include "pass/designators.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/declarations.hpp"

namespace ctlpool::pass {
namespace {

/// The outermost comes first. One that is not constant is 0.
llvm::SmallVector<std::uint64_t> dimensions_of(const llvm::DIType* type) {
  llvm::SmallVector<std::uint64_t> dimensions;
  for (type = unqualified(type); type != element_of(type);) {
    const auto* const array = llvm::cast<llvm::DICompositeType>(type);
    for (const llvm::DINode* range : array->getElements()) {
      const auto* const count = llvm::dyn_cast_if_present<llvm::ConstantInt*>(
          llvm::cast<llvm::DISubrange>(range)->getCount());
      dimensions.push_back(count != nullptr && !count->isNegative() ? count->getZExtValue() : 0);
    }
    type = unqualified(array->getBaseType());
  }
  return dimensions;
}

Part part_for(const llvm::DIType* type, std::uint64_t offset) {
  if (element_of(type) != unqualified(type))
    return {Part::Kind::array, offset, size_in_bytes(type), size_in_bytes(element_of(type)) == 1};
  return {as_a_class(type) != nullptr ? Part::Kind::structure : Part::Kind::scalar, offset,
          size_in_bytes(type)};
}

struct FoundMember {
  const llvm::DIType* type;
  std::uint64_t offset;
  bool is_of_a_union;
};

// NOLINTNEXTLINE(misc-no-recursion): through bases and members with no name
std::optional<FoundMember> member_named(llvm::StringRef name, const llvm::DIType* whole,
                                        std::uint64_t offset) {
  const llvm::DICompositeType* const owner = as_a_class(whole);
  if (owner == nullptr) return std::nullopt;
  for (const llvm::DIDerivedType* part : parts_of(*owner)) {
    const FoundMember member{part->getBaseType(), offset + (part->getOffsetInBits() / CHAR_BIT),
                             owner->getTag() == llvm::dwarf::DW_TAG_union_type};
    if (part->getName() == name) return member;
    if (!part->getName().empty() || part->isVirtual()) continue;
    if (const auto inner = member_named(name, member.type, member.offset)) return inner;
  }
  return std::nullopt;
}

/// The member or base that has that byte of a structure, or of an array of them. The offset is then
/// one within that.
const llvm::DIDerivedType* enter_member_at(const llvm::DIType* type, std::uint64_t& offset) {
  const llvm::DICompositeType* const owner = as_a_class(type);
  if (size_in_bytes(owner) == 0 || owner->getTag() == llvm::dwarf::DW_TAG_union_type)
    return nullptr;
  offset %= size_in_bytes(owner);
  // An empty base comes before the member that shares its place.
  const auto parts = parts_of(*owner);
  for (const llvm::DIDerivedType* member : llvm::reverse(parts)) {
    const std::uint64_t within = offset - (member->getOffsetInBits() / CHAR_BIT);
    if (member->isVirtual() || within >= size_in_bytes(member->getBaseType())) continue;
    offset = within;
    return member;
  }
  return nullptr;
}

std::optional<std::uint64_t> constant_subscript_at(const Token* bracket) {
  if (bracket[1].is_an_end() || bracket[2].text != "]") return std::nullopt;
  const auto macro = definitions_of(bracket[1].text);
  const Token& number = macro.size() == 1 && macro[0][1].is_an_end() ? *macro[0] : bracket[1];
  std::uint64_t index = 0;
  return number.text.getAsInteger(0, index) ? std::nullopt : std::optional(index);
}

bool follows_address_of(const Token* name) {
  const Token* before = name - 1;
  while (before->text == "(") --before;
  return before->text == "&" && before[-1].text != "&";
}

bool follows_one_star(const Token* name) {
  return name[-1].text == "*" && name[-2].text != "*" && name[-2].text != "&";
}

class DesignatorWalk {
public:
  explicit DesignatorWalk(const llvm::DIType* type) : type_(type), left_(dimensions_of(type)) {}

  Designated from(const Token* name, std::optional<std::uint64_t> goal) {
    const Token* next = name + 1;
    for (;;) {
      if (next->text == "[" && !left_.empty()) {
        std::optional<std::uint64_t> index = constant_subscript_at(next);
        const Token* const end = end_of_brackets(next + 1, false);
        if (!index && goal && *goal >= offset_ && stride() != 0 && !end->is_an_end())
          index = (*goal - offset_) / stride();
        if (!index) return {offset_, Designated::Use::indexed, row_ ? row_ : bounds_};
        subscript(*index);
        next = end + 1;
      } else if ((next->text == "." || (next->text == "->" && next == name + 1)) &&
                 enter(next[1].text)) {
        next += 2;
      } else {
        break;
      }
    }
    const bool goes_on = next->text == "[" || next->text == "->" || next->text == ".";
    if (follows_address_of(name) && !goes_on)
      return {offset_, Designated::Use::pointed_to, whole_member_ ? whole_member_ : bounds_};
    if (follows_one_star(name) && left_.size() > 1 && !goes_on) subscript(0);
    if (left_.empty() && as_a_class(type_) == nullptr)
      return {offset_, Designated::Use::accessed, bounds_};
    return {offset_, Designated::Use::pointed_to, row_ ? row_ : bounds_};
  }

private:
  [[nodiscard]] std::uint64_t stride() const {
    std::uint64_t size = size_in_bytes(element_of(type_));
    for (const std::uint64_t dimension : llvm::drop_begin(left_)) size *= dimension;
    return size;
  }

  void subscript(std::uint64_t index) {
    const std::uint64_t count = left_.front();
    const std::uint64_t size = stride();
    left_.erase(left_.begin());
    offset_ += index * size;
    // The address of the very first element is the usual way to walk all of a matrix.
    if (row_ && (index != 0 || is_a_later_row_)) bounds_ = row_;
    row_.reset();
    is_a_later_row_ = index != 0;
    if (!left_.empty() && index < count)
      row_ = {Part::Kind::row, offset_, size, size_in_bytes(element_of(type_)) == 1};
  }

  bool enter(llvm::StringRef name) {
    const auto member = left_.empty() ? member_named(name, type_, offset_) : std::nullopt;
    if (!member) return false;
    type_ = member->type;
    offset_ = member->offset;
    left_ = dimensions_of(type_);
    row_ = bounds_ = whole_member_ = std::nullopt;
    if (!member->is_of_a_union)
      (left_.empty() ? whole_member_ : bounds_) = part_for(type_, offset_);
    return true;
  }

  const llvm::DIType* type_;
  llvm::SmallVector<std::uint64_t> left_; // the dimensions that have had no subscript
  std::uint64_t offset_ = 0;
  std::optional<Part> bounds_;
  std::optional<Part> row_;          // if the expression is one
  std::optional<Part> whole_member_; // if the expression is one, and no array
  bool is_a_later_row_ = false;
};

} // namespace

Designated designated_by(const Token* name, const llvm::DIType* type,
                         std::optional<std::uint64_t> goal) {
  return DesignatorWalk(type).from(name, goal);
}

std::optional<std::pair<llvm::StringRef, Part>> member_array_at(const llvm::DIType* type,
                                                                std::uint64_t offset) {
  while (const llvm::DIDerivedType* const member = enter_member_at(type, offset)) {
    type = member->getBaseType();
    if (const Part part = part_for(type, 0); part.kind == Part::Kind::array && offset == 0)
      return {{member->getName(), part}};
  }
  return std::nullopt;
}

const llvm::DIType* pointee_at(const llvm::DIType* type, std::uint64_t offset) {
  while (const llvm::DIDerivedType* const member = enter_member_at(type, offset))
    type = member->getBaseType();
  const auto* const pointer = llvm::dyn_cast_or_null<llvm::DIDerivedType>(element_of(type));
  return pointer != nullptr ? pointer->getBaseType() : nullptr;
}

} // namespace ctlpool::pass
