#include "front_end/initial_pointers.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/RecordLayout.h>

namespace ctlpool::front_end {
namespace {

using support::PartKind;

// NOLINTBEGIN(misc-no-recursion): as deep as the type
bool may_have_a_pointer(clang::QualType type) {
  const clang::Type* const element = type->getBaseElementTypeUnsafe();
  const clang::RecordDecl* const whole = element->getAsRecordDecl();
  if (whole == nullptr) return element->isPointerType();
  const auto has_one = [](const auto& part) { return may_have_a_pointer(part.getType()); };
  const auto* const derived = llvm::dyn_cast<clang::CXXRecordDecl>(whole);
  return llvm::any_of(llvm::make_pointee_range(whole->fields()), has_one) ||
         (derived != nullptr && derived->hasDefinition() &&
          llvm::any_of(derived->bases(), has_one));
}

class PointerFinder {
public:
  explicit PointerFinder(const clang::ASTContext& context) : context_(context) {}

  /// A cast would hide what a pointer was made from, so lists are followed as they are written.
  void look_in(const clang::Expr& value, std::uint64_t offset) {
    if (!may_have_a_pointer(value.getType())) return;
    const clang::Expr* bare = value.IgnoreParens();
    while (const auto* const cast = llvm::dyn_cast<clang::CastExpr>(bare)) {
      if (cast->getCastKind() != clang::CK_BitCast && cast->getCastKind() != clang::CK_NoOp) break;
      bare = cast->getSubExpr()->IgnoreParens();
    }
    if (const auto* const list = llvm::dyn_cast<clang::InitListExpr>(bare))
      return look_in(*list, offset);
    if (clang::Expr::EvalResult result; bare->EvaluateAsRValue(result, context_, true))
      look_in(result.Val, bare->getType(), offset, !llvm::isa<clang::UnaryOperator>(bare));
  }

  llvm::SmallVector<InitialPointer> found;

private:
  struct Part {
    clang::QualType type;
    std::uint64_t offset;
  };

  [[nodiscard]] std::uint64_t size_of(clang::QualType type) const {
    return context_.getTypeSizeInChars(type).getQuantity();
  }
  [[nodiscard]] std::uint64_t offset_of(const clang::FieldDecl* field) const {
    return context_.getFieldOffset(field) / CHAR_BIT;
  }

  /// The bases come first. A union has only the member that is set.
  [[nodiscard]] llvm::SmallVector<Part> parts_of(const clang::RecordDecl& whole,
                                                 const clang::FieldDecl* set_member) const {
    llvm::SmallVector<Part> parts;
    if (const auto* const derived = llvm::dyn_cast<clang::CXXRecordDecl>(&whole)) {
      for (const clang::CXXBaseSpecifier& base : derived->bases())
        parts.push_back(
            {base.getType(), static_cast<std::uint64_t>(
                                 context_.getASTRecordLayout(derived)
                                     .getBaseClassOffset(base.getType()->getAsCXXRecordDecl())
                                     .getQuantity())});
    }
    for (const clang::FieldDecl* field : whole.fields()) {
      if (!whole.isUnion() || field == set_member)
        parts.push_back(
            {field->isUnnamedBitField() ? clang::QualType() : field->getType(), offset_of(field)});
    }
    return parts;
  }

  void look_in(const clang::InitListExpr& list, std::uint64_t offset) {
    const clang::RecordDecl* const whole = list.getType()->getAsRecordDecl();
    if (whole == nullptr || list.isTransparent()) {
      for (const auto& [index, value] : llvm::enumerate(list.inits()))
        look_in(*value, offset + (index * size_of(value->getType())));
      return;
    }
    auto parts = parts_of(*whole, list.getInitializedFieldInUnion());
    llvm::erase_if(parts, [](const Part& part) { return part.type.isNull(); });
    for (const auto& [part, value] : llvm::zip(parts, list.inits()))
      look_in(*value, offset + part.offset);
  }

  void look_in(const clang::APValue& value, clang::QualType type, std::uint64_t offset,
               bool keeps_to_its_row = true) {
    if (value.isLValue()) {
      if (type->isPointerType()) add(value, offset, keeps_to_its_row);
    } else if (value.isArray()) {
      const clang::QualType element = context_.getAsArrayType(type)->getElementType();
      for (unsigned index = 0; index < value.getArrayInitializedElts(); ++index)
        look_in(value.getArrayInitializedElt(index), element, offset + (index * size_of(element)));
    } else if (value.isUnion() && value.getUnionField() != nullptr) {
      look_in(value.getUnionValue(), value.getUnionField()->getType(), offset);
    } else if (value.isStruct()) {
      const unsigned bases = value.getStructNumBases();
      const auto parts = parts_of(*type->getAsRecordDecl(), nullptr);
      for (const auto& [index, part] : llvm::enumerate(parts)) {
        if (!part.type.isNull())
          look_in(index < bases ? value.getStructBase(index) : value.getStructField(index - bases),
                  part.type, offset + part.offset);
      }
    }
  }
  // NOLINTEND(misc-no-recursion)

  /// The rules are those for pointers that code makes: see pass/member_marks.cpp.
  void add(const clang::APValue& pointer, std::uint64_t offset, bool keeps_to_its_row) {
    if (!pointer.hasLValuePath() || !pointer.getLValueBase()) return;
    clang::QualType type = pointer.getLValueBase().getType();
    std::optional<InitialPointer> bounds;
    bool is_a_row = false;
    bool is_the_first_element = true;
    for (const clang::APValue::LValuePathEntry step : pointer.getLValuePath()) {
      if (const clang::ArrayType* const array = context_.getAsArrayType(type)) {
        is_the_first_element &= step.getAsArrayIndex() == 0;
        const clang::QualType element = array->getElementType();
        if (is_a_row && (keeps_to_its_row || !is_the_first_element))
          bounds = {offset, 0, size_of(type),
                    has_bytes(type) ? PartKind::row_of_bytes : PartKind::row};
        if (bounds) bounds->distance += step.getAsArrayIndex() * size_of(element);
        is_a_row = element->isArrayType();
        type = element;
      } else if (!type->isRecordType()) {
        break;
      } else if (const auto* const field =
                     llvm::dyn_cast<clang::FieldDecl>(step.getAsBaseOrMember().getPointer())) {
        type = field->getType();
        bounds = bounds_of(*field, offset);
        is_the_first_element = true;
      } else {
        type = context_.getRecordType(
            llvm::cast<clang::RecordDecl>(step.getAsBaseOrMember().getPointer()));
        bounds.reset();
      }
    }
    if (bounds) found.push_back(*bounds);
  }

  [[nodiscard]] std::optional<InitialPointer> bounds_of(const clang::FieldDecl& field,
                                                        std::uint64_t offset) const {
    const clang::QualType type = field.getType();
    const clang::ConstantArrayType* const array = context_.getAsConstantArrayType(type);
    if (field.getParent()->isUnion()) return std::nullopt;
    if (type->isScalarType()) return {{offset, 0, size_of(type), PartKind::scalar}};
    if (array == nullptr || array->getZExtSize() <= 1) return std::nullopt;
    return {
        {offset, 0, size_of(type), has_bytes(type) ? PartKind::array_of_bytes : PartKind::array}};
  }

  [[nodiscard]] bool has_bytes(clang::QualType array) const {
    return size_of(context_.getBaseElementType(array)) == 1;
  }

  const clang::ASTContext& context_;
};

} // namespace

bool is_initialised_by_code(const clang::VarDecl& variable) {
  const clang::Expr* const value = variable.getInit();
  if (value == nullptr || !variable.getASTContext().getLangOpts().CPlusPlus) return false;
  const auto* const construction = llvm::dyn_cast<clang::CXXConstructExpr>(value);
  return (construction == nullptr || construction->getNumArgs() != 0 ||
          !construction->getConstructor()->isTrivial()) &&
         variable.evaluateValue() == nullptr;
}

llvm::SmallVector<InitialPointer> initial_pointers_of(const clang::VarDecl& variable) {
  const clang::VarDecl* const definition = variable.getInitializingDeclaration();
  if (definition == nullptr || !definition->hasInit() ||
      definition->getInit()->isValueDependent() || !may_have_a_pointer(variable.getType()) ||
      is_initialised_by_code(*definition))
    return {};
  PointerFinder finder(variable.getASTContext());
  finder.look_in(*definition->getInit(), 0);
  return finder.found;
}

} // namespace ctlpool::front_end
