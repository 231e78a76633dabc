#include "pass/placement_new.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "pass/anchors.hpp"
#include "pass/program.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral allocated_type_key = "heapallocsite"; // as clang calls it

bool calls_operator(const llvm::Value* value, llvm::StringRef name) {
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(value);
  const llvm::Function* const callee = call != nullptr ? call->getCalledFunction() : nullptr;
  return callee != nullptr && plain_name_of(*callee).starts_with(name);
}

/// An array whose elements have a destructor comes after its length.
llvm::Value* allocation_of(llvm::Value* storage) {
  auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(storage);
  auto* const call =
      step != nullptr ? llvm::dyn_cast<llvm::CallBase>(step->getPointerOperand()) : nullptr;
  return call != nullptr && call->hasMetadata(allocated_type_key) ? call : storage;
}

/// The test that comes before the initialiser, if this is the result of a new-expression.
llvm::BranchInst* null_test_of(llvm::PHINode& result) {
  using namespace llvm::PatternMatch;
  if (result.getNumIncomingValues() != 2 ||
      !llvm::isa<llvm::ConstantPointerNull>(result.getIncomingValue(1)))
    return nullptr;
  auto* const test = llvm::dyn_cast<llvm::BranchInst>(result.getIncomingBlock(1)->getTerminator());
  llvm::Value* const storage = allocation_of(result.getIncomingValue(0));
  return test != nullptr && test->isConditional() && test->getSuccessor(0) == result.getParent() &&
                 ((llvm::isa<llvm::Constant>(storage) && match(test->getCondition(), m_Zero())) ||
                  match(test->getCondition(),
                        m_SpecificICmp(llvm::CmpInst::ICMP_EQ, m_Specific(storage), m_Zero())))
             ? test
             : nullptr;
}

/// What one use of the storage by an initialiser says of the new object's size.
std::uint64_t size_shown_by(const llvm::Use& use) {
  auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
  const llvm::DataLayout& layout = user->getDataLayout();
  if (llvm::isa<llvm::StoreInst>(user))
    return use.getOperandNo() == 1 ? layout.getTypeStoreSize(llvm::getLoadStoreType(user)) : 0;
  if (const auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(user))
    return step->getNumIndices() == 2 ? layout.getTypeAllocSize(step->getSourceElementType())
                                      : unknown_size;
  if (const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(user)) {
    const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(fill->getLength());
    return length != nullptr ? length->getZExtValue() : unknown_size;
  }
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
  if (call == nullptr) return unknown_size;
  return call->isArgOperand(&use) ? size_behind(*call, use.getOperandNo()) : 0;
}

/// In a global, the address of each member is a constant of its own.
std::optional<std::uint64_t> offset_within(const llvm::Value& address, const llvm::Value& storage,
                                           const llvm::Instruction& user) {
  if (&address == &storage) return 0;
  if (!llvm::isa<llvm::ConstantExpr>(address) || !address.getType()->isPointerTy())
    return std::nullopt;
  const std::optional<std::int64_t> offset =
      address.getPointerOffsetFrom(&storage, user.getDataLayout());
  return offset >= 0 ? offset : std::nullopt;
}

void mark_new_object(llvm::BranchInst& test, llvm::PHINode& result, NamedTypes& types) {
  // A variant makes its whole union anew, of which the new alternative may be a small part.
  if (test.getFunction()->getName().contains("_Variadic_union")) return;
  llvm::Value* const storage = result.getIncomingValue(0);
  std::uint64_t size = 0;
  for (llvm::BasicBlock* block = test.getSuccessor(1);
       block != nullptr && block != result.getParent(); block = block->getNextNode()) {
    for (const llvm::Instruction& user : *block) {
      for (const llvm::Use& use : user.operands()) {
        if (const std::optional<std::uint64_t> offset = offset_within(*use, *storage, user))
          size = std::max(size, *offset + size_shown_by(use));
      }
    }
  }
  // The library initialises all else, so what it leaves alone is empty.
  const llvm::Function& function = *test.getFunction();
  if (size == 0 && is_library_file(file_of(function)) && !function.getName().contains("novalue"))
    return;
  llvm::Instruction& start = test.getSuccessor(1)->front();
  if (size == 0 && is_the_programs_own(function))
    erase_anchors_for_new(start, storage, test.getDebugLoc(), types);
  if (size == 0) size = unknown_size;
  mark_bytes(start, begin_in_place, storage, size);
  clear_before(start, storage, size, engine::cached::is_fixed_byte | engine::cached::is_const_part);
}

} // namespace

bool calls_the_runtimes(const llvm::Value* value, llvm::StringRef name) {
  return calls_operator(value, name) &&
         is_library_file(file_of(*llvm::cast<llvm::CallBase>(value)->getCalledFunction()));
}

llvm::SmallVector<NewExpression> new_expressions_in(llvm::Function& function) {
  llvm::SmallVector<NewExpression> found;
  for (llvm::PHINode* result : all_of_kind<llvm::PHINode>(function)) {
    const llvm::BranchInst* const test = null_test_of(*result);
    llvm::Value* const object = test != nullptr ? result->getIncomingValue(0) : nullptr;
    if (object == nullptr || !calls_the_runtimes(allocation_of(object), "operator new")) continue;
    auto* const allocation = llvm::cast<llvm::Instruction>(allocation_of(object));
    found.push_back(
        {llvm::dyn_cast_or_null<llvm::DIType>(allocation->getMetadata(allocated_type_key)), object,
         allocation == object ? &test->getSuccessor(1)->front()
                              : llvm::cast<llvm::Instruction>(object)->getNextNode(),
         result->getIncomingBlock(0)->getTerminator()});
  }
  return found;
}

void mark_placement_new(llvm::Module& module) {
  NamedTypes types(module);
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(function)) {
      if (call->getIntrinsicID() == llvm::Intrinsic::coro_begin) // its frame may come from a pool
        mark_bytes(*call, begin_in_place, call->getArgOperand(1), unknown_size);
    }
    for (llvm::PHINode* result : all_of_kind<llvm::PHINode>(function)) {
      llvm::BranchInst* const test = null_test_of(*result);
      if (test == nullptr) continue;
      llvm::Value* const storage = allocation_of(result->getIncomingValue(0));
      if (!calls_the_runtimes(storage, "operator new")) mark_new_object(*test, *result, types);
      if (calls_operator(storage, "operator new") &&
          llvm::cast<llvm::CallBase>(storage)->getAttributes().hasFnAttr(llvm::Attribute::NoUnwind))
        continue; // this test is the language's own
      llvm::Value* const is_null = test->getCondition();
      test->setCondition(llvm::ConstantInt::getFalse(module.getContext()));
      llvm::ConstantFoldTerminator(test->getParent());
      if (auto* const unused = llvm::dyn_cast<llvm::Instruction>(is_null))
        unused->eraseFromParent();
    }
  }
}

} // namespace ctlpool::pass
