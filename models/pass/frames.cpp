#include <algorithm>
#include <cstdint>

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "engine/cached/abi/abi.hpp"
#include "pass/liveness.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Functions = llvm::SmallPtrSet<const llvm::Function*, 32>;
using Words = llvm::SmallVector<llvm::Value*>;

constexpr unsigned word_bits = 64;
constexpr unsigned header_words = sizeof(engine::cached::Frame) / sizeof(std::uint64_t);

/// Opaque code may call back into the module, as the C++ runtime does to destroy an exception.
bool may_switch(const llvm::Instruction& instruction, const Functions& switching) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call == nullptr || llvm::isa<llvm::IntrinsicInst>(call)) return false;
  const llvm::Function* const callee = call->getCalledFunction();
  return callee == nullptr || switching.contains(callee) ||
         callee->getName().starts_with("ctlpool_sched_") ||
         (calls_opaque_code(*call) && !call->onlyReadsMemory());
}

Functions functions_that_may_switch(llvm::Module& module) {
  Functions switching;
  for (bool grew = true; grew;) {
    grew = false;
    for (const llvm::Function& function : module) {
      const auto switches = [&](const llvm::Instruction& it) { return may_switch(it, switching); };
      if (!switching.contains(&function) && llvm::any_of(llvm::instructions(function), switches))
        grew = switching.insert(&function).second;
    }
  }
  return switching;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
void append_words(llvm::IRBuilder<>& builder, llvm::Value* value, Words& words) {
  llvm::Type* const type = value->getType();
  if (type->isPointerTy()) {
    words.push_back(value);
  } else if (type->isAggregateType()) {
    const auto count =
        type->isStructTy() ? type->getStructNumElements() : type->getArrayNumElements();
    for (unsigned index = 0; index < count; ++index)
      append_words(builder, builder.CreateExtractValue(value, index), words);
  } else if (const auto* const vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    for (unsigned index = 0; index < vector->getNumElements(); ++index)
      append_words(builder, builder.CreateExtractElement(value, index), words);
  } else {
    const auto bits = static_cast<unsigned>(type->getPrimitiveSizeInBits());
    llvm::Value* const integer =
        builder.CreateBitCast(builder.CreateFreeze(value), builder.getIntNTy(bits));
    for (unsigned shift = 0; shift < bits; shift += word_bits)
      words.push_back(
          builder.CreateZExtOrTrunc(builder.CreateLShr(integer, shift), builder.getInt64Ty()));
  }
}

/// So few share a word that it cannot be mistaken for a pointer or a time.
void append_flags(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::Value*> flags, Words& words) {
  constexpr std::size_t flags_in_a_word = 16;
  for (const auto& [index, flag] : llvm::enumerate(flags)) {
    llvm::Value* const bit = builder.CreateZExt(builder.CreateFreeze(flag), builder.getInt64Ty());
    if (index % flags_in_a_word == 0) words.push_back(bit);
    else words.back() = builder.CreateOr(builder.CreateShl(words.back(), 1), bit);
  }
}

std::uint32_t size_of(const llvm::Value& object, const llvm::DataLayout& layout) {
  if (const auto* const argument = llvm::dyn_cast<llvm::Argument>(&object))
    return layout.getTypeAllocSize(argument->getParamByValType());
  return *llvm::cast<llvm::AllocaInst>(object).getAllocationSize(layout);
}

/// An engine::cached::CallSite. Its address tells this call from every other.
llvm::Constant* describe_site(llvm::CallBase& call, const Live& live, std::size_t value_count) {
  llvm::Module& module = *call.getModule();
  llvm::SmallVector<std::uint32_t> fields{static_cast<std::uint32_t>(value_count),
                                          static_cast<std::uint32_t>(live.objects.size()),
                                          calls_opaque_code(call) ? 1U : 0U};
  for (const llvm::Value* object : live.objects)
    fields.push_back(size_of(*object, module.getDataLayout()));
  llvm::Constant* const contents = llvm::ConstantDataArray::get(module.getContext(), fields);
  return new llvm::GlobalVariable(module, contents->getType(), true,
                                  llvm::GlobalValue::PrivateLinkage, contents, "ctlpool.site");
}

void record_frame(llvm::Function& function, const Functions& switching) {
  hoist_tests(function);
  llvm::SmallVector<llvm::CallBase*> calls;
  llvm::SmallVector<llvm::ReturnInst*> returns;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (may_switch(instruction, switching))
      calls.push_back(llvm::cast<llvm::CallBase>(&instruction));
    if (auto* const exit = llvm::dyn_cast<llvm::ReturnInst>(&instruction)) returns.push_back(exit);
  }
  auto live = live_across(function, calls);

  llvm::IRBuilder<> builder(&function.getEntryBlock().front());
  llvm::Type* const pointer = builder.getPtrTy();
  llvm::Value* const top = function.getParent()->getOrInsertGlobal("ctlpool_top_frame", pointer);
  llvm::AllocaInst* const frame = builder.CreateAlloca(builder.getInt64Ty(), builder.getInt32(1));
  builder.CreateStore(builder.CreateLoad(pointer, top), frame);

  std::size_t frame_words = header_words;
  for (llvm::CallBase* call : calls) {
    builder.SetInsertPoint(call);
    Words words;
    Words flags;
    for (const LiveValue& alive : live[call].values) {
      llvm::Value* value = alive.value;
      for (const auto& [test, result] : alive.only_if) {
        llvm::Value* const is_needed =
            builder.CreateICmpEQ(builder.CreateFreeze(test), builder.getInt1(result));
        value =
            builder.CreateSelect(is_needed, value, llvm::Constant::getNullValue(value->getType()));
      }
      if (value->getType()->isIntegerTy(1)) flags.push_back(value);
      else append_words(builder, value, words);
    }
    append_flags(builder, flags, words);
    words.insert(words.begin(), describe_site(*call, live[call], words.size()));
    words.append(live[call].objects);
    for (std::size_t index = 0; index < words.size(); ++index)
      builder.CreateStore(words[index], builder.CreateConstGEP1_64(pointer, frame, index + 1));
    builder.CreateStore(frame, top);
    frame_words = std::max(frame_words, words.size() + 1);
    if (auto* const plain = llvm::dyn_cast<llvm::CallInst>(call))
      plain->setTailCallKind(llvm::CallInst::TCK_NoTail);
  }
  frame->setOperand(0, builder.getInt32(frame_words));
  for (llvm::ReturnInst* exit : returns) {
    builder.SetInsertPoint(exit);
    builder.CreateStore(builder.CreateLoad(pointer, frame), top);
  }
}

} // namespace

void record_frames(llvm::Module& module) {
  const Functions switching = functions_that_may_switch(module);
  for (llvm::Function& function : module) {
    if (switching.contains(&function)) record_frame(function, switching);
  }
}

} // namespace ctlpool::pass
