// The C++ library's compiled code keeps no shadows. So whatever a call of it could write counts as
// defined from then on.

#include <sstream>

#include <llvm/Demangle/Demangle.h>

#include "pass/definedness.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;

constexpr std::uint64_t rest_of_the_block = UINT32_MAX;

std::uint64_t size_behind(const llvm::CallBase& call, unsigned index) {
  if (llvm::Type* const result = call.getParamStructRetType(index))
    return call.getDataLayout().getTypeAllocSize(result);
  return std::max(call.getParamDereferenceableBytes(index),
                  call.getParamDereferenceableOrNullBytes(index));
}

/// How far a function of the streams may write from an argument, of which it knows `size` bytes.
std::uint64_t reach_of(llvm::StringRef function, unsigned index, std::uint64_t size) {
  if (function.starts_with("std::basic_ios<")) return index == 0 ? sizeof(std::ios) : 0;
  const bool only_outputs = function.contains("ostream") && !function.contains("istream") &&
                            !function.contains("iostream");
  if (index > 0) return only_outputs ? 0 : size > 0 ? size : rest_of_the_block;
  // An ostream or an istream is only the head of an object, and no size covers the virtual base.
  if (size <= sizeof(std::iostream) - sizeof(std::ios))
    return only_outputs ? sizeof(std::ostringstream) : sizeof(std::stringstream);
  return function.contains("stringstream") ? size + sizeof(std::ios) : size;
}

void define_for_a_declaration(Builder& builder, llvm::CallBase& call) {
  llvm::StringRef symbol = call.getCalledOperand()->getName();
  symbol.consume_front("unseen_");
  if (!symbol.starts_with("_Z")) return;
  const std::string demangled = llvm::demangle(symbol);
  const llvm::StringRef name = demangled;
  const bool is_of_a_stream = name.contains("stream") || name.contains("stringbuf");
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    llvm::Value* const address = call.getArgOperand(index);
    if (!address->getType()->isPointerTy()) continue;
    std::uint64_t size = size_behind(call, index);
    if (is_of_a_stream) size = reach_of(name, index, size);
    if (size > 0)
      emit(builder, is_of_a_stream ? "ctlpool_define_with_buffers" : "ctlpool_define",
           {address, builder.getInt64(size)});
  }
}

/// A virtual function may be the library's: one of a stream's buffer, or one that returns a string.
void define_for_an_indirect_call(Builder& builder, llvm::CallBase& call) {
  const llvm::DILocation* const at = call.getDebugLoc();
  if (at != nullptr && at->getFilename().ends_with("/streambuf") &&
      is_library_file(at->getFilename())) {
    for (llvm::Value* address : call.args()) {
      if (address->getType()->isPointerTy())
        emit(builder, "ctlpool_define_with_buffers",
             {address, builder.getInt64(rest_of_the_block)});
    }
  } else if (call.hasStructRetAttr()) {
    const auto bound = [&](llvm::StringRef name) {
      auto* const symbol = llvm::cast<llvm::GlobalValue>(
          call.getModule()->getOrInsertGlobal(name, builder.getInt8Ty()));
      symbol->setVisibility(llvm::GlobalValue::HiddenVisibility);
      return symbol;
    };
    llvm::Value* const target = call.getCalledOperand();
    llvm::Value* const is_unseen =
        builder.CreateOr(builder.CreateICmpULT(target, bound("__ehdr_start")),
                         builder.CreateICmpUGE(target, bound("__etext")));
    emit(builder, "ctlpool_define",
         {call.getArgOperand(0),
          builder.CreateSelect(is_unseen, builder.getInt64(size_behind(call, 0)),
                               builder.getInt64(0))});
  }
}

} // namespace

void define_unseen_writes(Builder& builder, llvm::CallBase& call) {
  if (call.isIndirectCall()) define_for_an_indirect_call(builder, call);
  else if (call.getCalledOperand()->getName() == "ctlpool_write") // the runtime's word for it
    emit(builder, "ctlpool_define", {call.getArgOperand(0), call.getArgOperand(1)});
  else if (!passes_shadows(call)) define_for_a_declaration(builder, call);
}

} // namespace ctlpool::pass
