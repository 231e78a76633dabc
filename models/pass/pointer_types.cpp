#include "pass/pointer_types.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Operator.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/source_text.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral spelling_key = "ctlpool.spelling";
constexpr llvm::StringLiteral sanitisers_handler = "__ubsan_handle_type_mismatch_v1";

// ---- Names

std::string name_spelled_as(llvm::StringRef text) {
  std::string name;
  for (int depth = 0; !text.empty();) {
    if (text.consume_front("(anonymous namespace)")) continue;
    const llvm::StringRef word = text.take_front(std::max<std::size_t>(
        1, text.take_while([](char letter) { return llvm::isAlnum(letter) || letter == '_'; })
               .size()));
    text = text.drop_front(word.size());
    if (word == "<" || word == ">") depth += word == "<" ? 1 : -1;
    else if (depth != 0 || llvm::is_contained({" ", "const", "volatile", "restrict", "__restrict",
                                               "_Nonnull", "_Nullable", "signed", "unsigned",
                                               "struct", "class", "union", "typename"},
                                              word))
      continue;
    else if (llvm::is_contained({"(", "[", "void", "enum", "complex", "_Complex"}, word)) return "";
    else if (word == ":") name.clear();
    else name += word == "_Bool" ? "bool" : word;
  }
  return name.ends_with('*') && !name.starts_with('*') ? name : "";
}

/// As in `typedef struct { ... } Name;`. Clang calls the structure by that name alone.
bool gives_the_first_name(const llvm::DIType& alias) {
  for (const Token* word = token_at(alias.getFilename(), alias.getLine(), 0);
       word->line == alias.getLine(); ++word) {
    if (word->text == alias.getName() && word[-1].text == "}") return true;
  }
  return false;
}

llvm::StringRef name_of_target(const llvm::DIType* type) {
  using namespace llvm::dwarf;
  const llvm::DIType* const target = unqualified(type);
  if (target == nullptr || !llvm::is_contained({DW_TAG_base_type, DW_TAG_structure_type,
                                                DW_TAG_class_type, DW_TAG_union_type},
                                               target->getTag()))
    return "";
  if (!target->getName().empty()) return target->getName();
  for (; type != target; type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType()) {
    if (type->getTag() == DW_TAG_typedef && gives_the_first_name(*type)) return type->getName();
  }
  return "";
}

/// Null unless the type has that tag.
const llvm::DIDerivedType* as_kind(const llvm::DIType* type, llvm::dwarf::Tag tag) {
  type = unqualified(type);
  return type != nullptr && type->getTag() == tag ? llvm::cast<llvm::DIDerivedType>(type) : nullptr;
}

// ---- The sanitiser's tests

/// The handler's data lead to a description, which ends in 'T' or in 'Alias' (aka 'T').
llvm::StringRef spelling_given_to(const llvm::CallBase& handler) {
  const auto part_of = [](const llvm::Value* global, unsigned index) {
    return llvm::cast<llvm::GlobalVariable>(global)->getInitializer()->getAggregateElement(index);
  };
  const llvm::StringRef text =
      llvm::cast<llvm::ConstantDataArray>(part_of(part_of(handler.getArgOperand(0), 1), 2))
          ->getAsCString();
  return text.rsplit('\'').first.rsplit('\'').second;
}

/// The branch goes round `detour`, which leads to its other side.
void remove_detour(llvm::BranchInst& branch, llvm::BasicBlock& detour) {
  llvm::BasicBlock* const next = detour.getSingleSuccessor();
  llvm::Value* const condition = branch.getCondition();
  llvm::IRBuilder<>(&branch).CreateBr(next);
  branch.eraseFromParent();
  llvm::DeleteDeadBlock(&detour);
  // The address stays even if nothing else uses it, since the program has read it.
  for (auto* part = llvm::dyn_cast<llvm::Instruction>(condition);
       part != nullptr && part->use_empty() &&
       part->hasMetadata(llvm::LLVMContext::MD_nosanitize);) {
    llvm::Instruction* const used = llvm::dyn_cast<llvm::Instruction>(part->getOperand(0));
    part->eraseFromParent();
    part = used;
  }
  llvm::MergeBlockIntoPredecessor(next);
}

/// Null unless the block is such a detour of the sanitiser's.
llvm::BranchInst* branch_round(llvm::BasicBlock& detour) {
  llvm::BasicBlock* const before = detour.getSinglePredecessor();
  auto* const branch =
      before != nullptr ? llvm::dyn_cast<llvm::BranchInst>(before->getTerminator()) : nullptr;
  return branch != nullptr && branch->isConditional() &&
                 branch->hasMetadata(llvm::LLVMContext::MD_nosanitize) &&
                 llvm::is_contained(llvm::successors(before), detour.getSingleSuccessor())
             ? branch
             : nullptr;
}

void take_test(llvm::CallBase& handler) {
  llvm::BasicBlock& failure = *handler.getParent();
  llvm::BranchInst* const test = branch_round(failure);
  if (test == nullptr) return;
  const auto* const address = llvm::dyn_cast<llvm::PtrToIntOperator>(handler.getArgOperand(1));
  llvm::Instruction& access = failure.getSingleSuccessor()->front();
  if (address != nullptr &&
      llvm::getLoadStorePointerOperand(&access) == address->getPointerOperand())
    access.setMetadata(
        spelling_key,
        llvm::MDNode::get(access.getContext(),
                          llvm::MDString::get(access.getContext(), spelling_given_to(handler))));
  llvm::BasicBlock& tested = *test->getParent();
  remove_detour(*test, failure);
  if (&tested.front() != tested.getTerminator()) return;
  if (llvm::BranchInst* const null_test = branch_round(tested)) remove_detour(*null_test, tested);
}

} // namespace

void take_names_of_pointers(llvm::Module& module) {
  const llvm::Function* const handler = module.getFunction(sanitisers_handler);
  if (handler == nullptr) return;
  // In the order of the code, so that each instruction moves to another block only once.
  llvm::SmallVector<llvm::CallBase*> calls;
  for (llvm::Function& function : module) {
    llvm::copy_if(all_of_kind<llvm::CallBase>(function), std::back_inserter(calls),
                  [&](const llvm::CallBase* call) { return call->getCalledOperand() == handler; });
  }
  for (llvm::CallBase* call : calls) take_test(*call);
}

std::string name_of_pointer(const llvm::DIType* type) {
  std::string stars;
  for (; const auto* const pointer = as_kind(type, llvm::dwarf::DW_TAG_pointer_type); stars += '*')
    type = pointer->getBaseType();
  return name_spelled_as(name_of_target(type).str() + stars);
}

std::string name_of_pointer(const llvm::Instruction& access) {
  if (const llvm::MDNode* const spelling = access.getMetadata(spelling_key))
    return name_spelled_as(llvm::cast<llvm::MDString>(spelling->getOperand(0))->getString());
  // The sanitiser passes over what is used by its name. Only for a reference can that be wrong.
  const auto* const binding =
      llvm::dyn_cast<llvm::LoadInst>(llvm::getLoadStorePointerOperand(&access));
  const auto* const variable =
      binding != nullptr ? llvm::dyn_cast<llvm::AllocaInst>(binding->getPointerOperand()) : nullptr;
  if (variable == nullptr || declaration_of(*variable) == nullptr) return "";
  const auto* const reference =
      as_kind(declaration_of(*variable)->getType(), llvm::dwarf::DW_TAG_reference_type);
  return reference != nullptr ? name_of_pointer(reference->getBaseType()) : "";
}

} // namespace ctlpool::pass
