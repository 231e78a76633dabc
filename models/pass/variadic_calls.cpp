#include "pass/variadic_calls.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/check_builder.hpp"
#include "pass/members.hpp"
#include "pass/notes.hpp"
#include "pass/printf_format.hpp"
#include "pass/program.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

using support::VariadicKind;

constexpr llvm::StringLiteral asks_for_bounds_key = "ctlpool.asks_for_bounds";

auto variadic_arguments_of(llvm::CallBase& call) {
  return llvm::drop_begin(call.args(), call.getFunctionType()->getNumParams());
}

bool calls_a_variadic_function(const llvm::CallBase& call) {
  const auto* const callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  return call.getFunctionType()->isVarArg() &&
         (callee == nullptr || (!callee->isDeclaration() && callee->isVarArg()));
}

/// The list, if this is how va_arg moves on in one. A write of the program's would have a tag.
llvm::Value* list_advanced_by(llvm::Instruction& code) {
  auto* const field = llvm::isa<llvm::StoreInst>(code)
                          ? llvm::dyn_cast<llvm::GEPOperator>(code.getOperand(1))
                          : nullptr;
  const auto* const list =
      field != nullptr ? llvm::dyn_cast<llvm::StructType>(field->getSourceElementType()) : nullptr;
  return list != nullptr && list->hasName() &&
                 list->getName().starts_with("struct.__va_list_tag") &&
                 !code.hasMetadata(llvm::LLVMContext::MD_tbaa)
             ? field->getPointerOperand()
             : nullptr;
}

void announce_kinds(llvm::CallBase& call) {
  std::string kinds; // whose final zero is VariadicKind::none
  for (const llvm::Use& argument : variadic_arguments_of(call)) {
    const VariadicKind kind = variadic_kind_of(argument);
    kinds += static_cast<char>(kind);
    if (kind != VariadicKind::memory_word && kind != VariadicKind::aligned_memory_word) continue;
    const std::uint64_t size =
        call.getDataLayout().getTypeAllocSize(call.getParamByValType(argument.getOperandNo()));
    kinds.append((std::max<std::uint64_t>(size, 1) - 1) / sizeof(std::uint64_t),
                 static_cast<char>(VariadicKind::memory_word));
  }
  CheckBuilder builder(&call);
  builder.check("ctlpool_announce_kinds", {builder.CreateGlobalString(kinds)});
}

void receive_kinds(llvm::Function& function) {
  CheckBuilder at_entry(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::Value* const notes = at_entry.check(
      "ctlpool_take_notes", {}, llvm::StructType::get(at_entry.getPtrTy(), at_entry.getPtrTy()));
  llvm::Value* const kinds = at_entry.CreateExtractValue(notes, 0);
  llvm::Value* const bounds = at_entry.CreateExtractValue(notes, 1);
  for (llvm::VAStartInst* start : all_of_kind<llvm::VAStartInst>(function))
    CheckBuilder(start->getNextNode())
        .check("ctlpool_attach_notes", {start->getArgList(), kinds, bounds});
}

/// The list is in the caller's frame: see program/argument_lists.hpp.
void announce_bounds(llvm::CallBase& call, llvm::SmallVector<llvm::Value*> words) {
  CheckBuilder builder(&call);
  words.append({builder.getInt64(0), builder.getInt64(0), builder.getInt64(UINT64_MAX)});
  llvm::Value* const list =
      CheckBuilder(&call.getFunction()->getEntryBlock().front())
          .CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), words.size()));
  for (const auto& [index, word] : llvm::enumerate(words))
    builder.CreateStore(word, builder.CreateConstGEP1_64(builder.getInt64Ty(), list, index));
  builder.check("ctlpool_announce_bounds", {list});
}

} // namespace

VariadicKind variadic_kind_of(const llvm::Use& argument) {
  const llvm::Type* const type = argument->getType();
  if (const auto& call = *llvm::cast<llvm::CallBase>(argument.getUser());
      call.isByValArgument(argument.getOperandNo())) {
    const llvm::Align alignment = call.getParamAlign(argument.getOperandNo()).valueOrOne();
    if (alignment > 16) return VariadicKind::other;
    return alignment == 16 ? VariadicKind::aligned_memory_word : VariadicKind::memory_word;
  }
  if (type->isPointerTy() || type->isIntegerTy(64)) return VariadicKind::word;
  if (type->isIntegerTy(32)) return VariadicKind::int32;
  if (type->isDoubleTy()) return VariadicKind::float64;
  if (type->isX86_FP80Ty()) return VariadicKind::float80;
  if (!type->isSingleValueType() || type->getPrimitiveSizeInBits() > 64) return VariadicKind::other;
  return type->isIntegerTy() ? VariadicKind::integer_part : VariadicKind::floating_part;
}

void check_arguments_taken(llvm::Function& function) {
  if (!is_the_programs_own(function)) return;
  for (const Note& next : notes_in(function, NoteKind::next_argument)) {
    CheckBuilder builder(next.place);
    builder.check("ctlpool_check_next_argument", {next.address(), builder.getInt32(next.detail)});
  }
  for (llvm::BasicBlock& block : function) {
    // A small structure may move both offsets, and va_arg ends its block once it has.
    for (llvm::Instruction& code : llvm::reverse(block)) {
      llvm::Value* const list = list_advanced_by(code);
      if (list == nullptr) continue;
      CheckBuilder builder(code.getNextNode());
      builder.SetCurrentDebugLocation(code.getDebugLoc());
      builder.check("ctlpool_check_list", {list});
      break;
    }
  }
}

// A read of no bytes stands in for the use of each pointer, so its check gets the bounds.
void ask_for_variadic_bounds(llvm::Module& module) {
  if (module.getFunction(member_marker) == nullptr) return;
  for (llvm::Function& function : module) {
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      if (!calls_a_variadic_function(*call) || printf_format_of(*call)) continue;
      llvm::IRBuilder<> builder(call);
      for (llvm::Value* argument : variadic_arguments_of(*call)) {
        if (argument->getType()->isPointerTy() && !llvm::isa<llvm::Constant>(argument))
          emit(builder, "ctlpool_read", {argument, builder.getInt64(0)})
              ->setMetadata(asks_for_bounds_key, llvm::MDNode::get(module.getContext(), {}));
      }
    }
  }
}

void pass_variadic_bounds(llvm::Module& module) {
  for (llvm::Function& function : module) {
    llvm::SmallVector<llvm::Value*> words;
    llvm::CallBase* check = nullptr;
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      if (is_a_call_of(call, "ctlpool_check_member_bytes")) {
        check = call;
      } else if (call->hasMetadata(asks_for_bounds_key)) {
        if (check != nullptr && check->getParent() == call->getParent() &&
            check->getArgOperand(0) == call->getArgOperand(0) &&
            check->getArgOperand(1) == call->getArgOperand(1)) {
          words.append({check->getArgOperand(0), check->getArgOperand(2), check->getArgOperand(3)});
          std::exchange(check, nullptr)->eraseFromParent();
        }
        call->eraseFromParent();
      } else if (!words.empty() && calls_a_variadic_function(*call)) {
        announce_bounds(*call, std::exchange(words, {}));
      }
    }
  }
}

void describe_variadic_calls(llvm::Function& function) {
  if (function.isDeclaration()) return;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    if (calls_a_variadic_function(*call)) announce_kinds(*call);
  }
  if (function.isVarArg()) receive_kinds(function);
}

} // namespace ctlpool::pass
