#include "pass/call_types.hpp"

#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "support/call_type.hpp"

namespace ctlpool::pass {
namespace {

using support::Passed;

Passed passed_as(const llvm::Type* type, llvm::AttributeSet attributes = {}) {
  if (attributes.hasAttribute(llvm::Attribute::ByVal)) return Passed::in_memory;
  if (attributes.hasAttribute(llvm::Attribute::StructRet)) return Passed::result_in_memory;
  if (type->isVoidTy()) return Passed::nothing;
  if (type->isPointerTy() || type->isIntegerTy(64)) return Passed::word;
  if (type->isIntegerTy(1)) return Passed::truth;
  if (type->isIntegerTy(8)) return Passed::int8;
  if (type->isIntegerTy(16)) return Passed::int16;
  if (type->isIntegerTy(32)) return Passed::int32;
  if (type->isFloatTy()) return Passed::float32;
  return type->isDoubleTy() ? Passed::float64 : Passed::other;
}

template <class Values>
std::uint64_t call_type_of(Passed result, const Values& values, llvm::AttributeList attributes) {
  auto type = static_cast<std::uint64_t>(result);
  for (const auto& [index, value] : llvm::enumerate(values)) {
    const std::size_t shift = (index + 1) * support::bits_per_passed;
    if (shift >= 64) break;
    type |= static_cast<std::uint64_t>(passed_as(value->getType(), attributes.getParamAttrs(index)))
            << shift;
  }
  return type;
}

/// The runtime's models leave out what they ignore, so a direct call of one may differ from it.
bool may_have_another_type(const llvm::CallBase& call) {
  const auto* const callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  return call.isIndirectCall() || (callee != nullptr && !callee->isDeclaration() &&
                                   callee->getFunctionType() != call.getFunctionType());
}

} // namespace

void watch_call_types(llvm::Function& function, llvm::StringRef check) {
  if (function.isDeclaration()) return;
  function.setPrefixData(llvm::ConstantDataArray::get(
      function.getContext(),
      llvm::ArrayRef<std::uint64_t>{support::FunctionPrefix::expected_mark,
                                    call_type_of(passed_as(function.getReturnType()),
                                                 llvm::make_pointer_range(function.args()),
                                                 function.getAttributes())}));
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    if (!may_have_another_type(*call)) continue;
    const Passed result = call->use_empty() ? Passed::nothing : passed_as(call->getType());
    llvm::IRBuilder<> builder(call);
    emit(builder, check,
         {call->getCalledOperand(),
          builder.getInt64(call_type_of(result, call->args(), call->getAttributes()))});
  }
}

} // namespace ctlpool::pass
