// The C++ library's compiled code keeps no shadows. What a stream writes is found out by watching
// the memory that it is given. Any other call of that code makes an object, or fills one in.

#include <sstream>

#include <llvm/Demangle/Demangle.h>

#include "pass/definedness.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;

constexpr std::uint64_t rest_of_the_block = UINT32_MAX;

/// Empty unless the call goes to a function of C++ that is not in the module.
std::string unseen_callee_of(const llvm::CallBase& call) {
  llvm::StringRef symbol = call.getCalledOperand()->getName();
  symbol.consume_front("unseen_");
  if (!symbol.starts_with("_Z") || passes_shadows(call)) return "";
  return is_declared_by_the_checker(*call.getCalledFunction()) ? "" : llvm::demangle(symbol);
}

/// How far a function of the streams may write from its first argument, which has `size` bytes.
std::uint64_t reach_of(llvm::StringRef function, std::uint64_t size) {
  if (function.starts_with("std::basic_ios<")) return sizeof(std::ios);
  // An ostream or an istream is only the head of an object, and no size covers the virtual base.
  if (size <= sizeof(std::iostream) - sizeof(std::ios)) return sizeof(std::stringstream);
  return function.contains("stringstream") ? size + sizeof(std::ios) : size;
}

bool only_outputs(llvm::StringRef function) {
  return function.contains("ostream") && !function.contains("istream") &&
         !function.contains("iostream");
}

void watch_arguments(Builder& builder, llvm::CallBase& call, llvm::StringRef name) {
  const unsigned self = call.hasStructRetAttr() ? 1 : 0;
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    llvm::Value* const address = call.getArgOperand(index);
    if (!address->getType()->isPointerTy()) continue;
    const std::uint64_t size = size_behind(call, index);
    if (index < self) emit(builder, "ctlpool_define", {address, builder.getInt64(size)});
    else if (index == self)
      emit(builder, "ctlpool_watch_with_buffers",
           {address, builder.getInt64(reach_of(name, size))});
    else if (!only_outputs(name) && stream_input_of(call) != StreamInput::string)
      emit(builder, size > 0 ? "ctlpool_watch_object" : "ctlpool_watch_text",
           {address, builder.getInt64(size > 0 ? size : rest_of_the_block)});
  }
}

/// For write() and sputn(). They only copy, so the bytes may be a structure with padding.
void report_output(Builder& builder, llvm::CallBase& call) {
  emit(builder, "ctlpool_read", {call.getArgOperand(1), call.getArgOperand(2)});
}

/// A byte that is written may happen to equal the pattern, so the stream is asked as well.
void follow_a_stream(Builder& builder, llvm::CallBase& call, llvm::StringRef name) {
  if (name.contains("(*)")) return; // it only calls a manipulator, in which a thread may stop
  llvm::Value* const stream = call.getArgOperand(0);
  llvm::StringRef symbol = call.getCalledOperand()->getName();
  symbol.consume_front("unseen_");
  const bool transfers = reads_or_writes_a_stream(symbol) || name.contains("__ostream_insert");
  const StreamInput input = stream_input_of(call);
  if (symbol == "_ZNSo5writeEPKcl") report_output(builder, call);
  if (transfers) emit(builder, "ctlpool_begin_transfer", {stream});
  watch_arguments(builder, call, name);
  if (input == StreamInput::string)
    emit(builder, "ctlpool_watch_with_buffers",
         {call.getArgOperand(1), builder.getInt64(sizeof(std::string))});

  Builder after(place_after(call));
  after.SetCurrentDebugLocation(call.getDebugLoc());
  const bool has_target = input != StreamInput::none;
  if (transfers)
    emit(after, "ctlpool_end_transfer",
         {stream, after.getInt32(static_cast<std::uint32_t>(input)),
          has_target ? call.getArgOperand(1) : stream,
          input == StreamInput::text ? call.getArgOperand(2)
                                     : after.getInt64(has_target ? size_behind(call, 1) : 0)});
  emit(after, "ctlpool_settle_watches", {});
}

void follow_a_declaration(Builder& builder, llvm::CallBase& call) {
  const std::string demangled = unseen_callee_of(call);
  const llvm::StringRef name = demangled;
  if (name.empty() || call.arg_empty()) return;
  if ((name.contains("stream") || name.contains("stringbuf")) &&
      call.getArgOperand(0)->getType()->isPointerTy())
    return follow_a_stream(builder, call, name);
  if (call.getCalledOperand()->getName().ends_with("EPKc") && call.arg_size() == 2)
    emit(builder, "ctlpool_read_text", {call.getArgOperand(1)}); // the message of an exception
  for (unsigned index = 0; index < call.arg_size(); ++index) {
    if (const std::uint64_t size = size_behind(call, index); size > 0)
      emit(builder, "ctlpool_define", {call.getArgOperand(index), builder.getInt64(size)});
  }
}

void follow_a_stream_buffer(Builder& builder, llvm::CallBase& call) {
  const llvm::StringRef method = call.getDebugLoc()->getScope()->getSubprogram()->getName();
  const bool reads = method == "sgetn";
  if (method == "sputn") report_output(builder, call);
  emit(builder, "ctlpool_begin_buffer_transfer", {call.getArgOperand(0)});
  emit(builder, "ctlpool_watch_with_buffers",
       {call.getArgOperand(0), builder.getInt64(sizeof(std::stringbuf))});
  Builder after(place_after(call));
  emit(after, "ctlpool_end_buffer_transfer", {call.getArgOperand(0)});
  if (reads) emit(after, "ctlpool_define", {call.getArgOperand(1), &call});
  emit(after, "ctlpool_settle_watches", {});
}

/// A virtual function may be the library's: one of a stream's buffer, or one that returns a string.
void follow_an_indirect_call(Builder& builder, llvm::CallBase& call) {
  const llvm::DILocation* const at = call.getDebugLoc();
  if (at != nullptr && at->getFilename().ends_with("/streambuf") &&
      is_library_file(at->getFilename()))
    return follow_a_stream_buffer(builder, call);
  if (!call.hasStructRetAttr()) return;
  llvm::Value* const target = call.getCalledOperand();
  llvm::Value* const is_unseen = builder.CreateOr(
      builder.CreateICmpULT(target, linkers_symbol(*call.getModule(), "__ehdr_start")),
      builder.CreateICmpUGE(target, linkers_symbol(*call.getModule(), "__etext")));
  emit(builder, "ctlpool_define",
       {call.getArgOperand(0),
        builder.CreateSelect(is_unseen, builder.getInt64(size_behind(call, 0)),
                             builder.getInt64(0))});
}

} // namespace

StreamInput stream_input_of(const llvm::CallBase& call) {
  const llvm::StringRef symbol = call.getCalledOperand()->getName();
  if (passes_shadows(call) || !reads_or_writes_a_stream(symbol) || call.arg_size() < 2 ||
      !call.getArgOperand(1)->getType()->isPointerTy() || symbol.starts_with("_ZNSo") ||
      symbol.starts_with("_ZStls") || symbol.contains("streambuf"))
    return StreamInput::none;
  if (symbol.contains("basic_string")) return StreamInput::string;
  if (size_behind(call, 1) > 0)
    return symbol.contains("complex") ? StreamInput::none : StreamInput::value;
  return call.arg_size() > 2 ? StreamInput::text : StreamInput::none;
}

void define_unseen_writes(Builder& builder, llvm::CallBase& call) {
  if (call.isIndirectCall()) follow_an_indirect_call(builder, call);
  else if (call.getCalledOperand()->getName() == "ctlpool_write") // the runtime's word for it
    emit(builder, "ctlpool_define", {call.getArgOperand(0), call.getArgOperand(1)});
  else follow_a_declaration(builder, call);
}

} // namespace ctlpool::pass
