#include "pass/member_notes.hpp"

#include <llvm/IR/IRBuilder.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral member_notes_key = "ctlpool.member_notes";

} // namespace

std::uint64_t add_member_note(llvm::Instruction& place, llvm::ArrayRef<std::uint32_t> stretches,
                              std::uint32_t offset, bool is_meant_as_a_run) {
  llvm::LLVMContext& context = place.getContext();
  llvm::IRBuilder<> builder(context);
  llvm::SmallVector<llvm::Metadata*> fields;
  for (llvm::Constant* field : std::initializer_list<llvm::Constant*>{
           llvm::ConstantDataArray::getString(context, users_place_of(place)),
           llvm::ConstantDataArray::get(context, stretches), builder.getInt32(stretches.size()),
           builder.getInt32(offset), builder.getInt1(is_meant_as_a_run)})
    fields.push_back(llvm::ConstantAsMetadata::get(field));
  llvm::NamedMDNode* const notes = place.getModule()->getOrInsertNamedMetadata(member_notes_key);
  notes->addOperand(llvm::MDNode::get(context, fields));
  return std::uint64_t{notes->getNumOperands()} << engine::cached::member_note_shift;
}

llvm::Constant* table_of_member_notes(llvm::Module& module) {
  llvm::NamedMDNode* const notes = module.getNamedMetadata(member_notes_key);
  if (notes == nullptr)
    return llvm::ConstantPointerNull::get(llvm::PointerType::get(module.getContext(), 0));
  // In one constant, since one that only the engine is given stays out of the program's.
  llvm::SmallVector<llvm::Constant*> entries;
  llvm::SmallVector<llvm::Constant*> arrays;
  llvm::DenseMap<llvm::Constant*, std::uint32_t> positions;
  std::uint32_t filled = notes->getNumOperands() * sizeof(engine::cached::MemberNote);
  llvm::IRBuilder<> builder(module.getContext());
  for (const llvm::MDNode* note : notes->operands()) {
    for (const llvm::MDOperand& operand : note->operands()) {
      llvm::Constant* const field = llvm::mdconst::extract<llvm::Constant>(operand);
      if (const auto* const number = llvm::dyn_cast<llvm::ConstantInt>(field)) {
        entries.push_back(builder.getInt32(number->getZExtValue()));
        continue;
      }
      if (!positions.contains(field)) {
        const llvm::DataLayout& layout = module.getDataLayout();
        positions[field] = filled = llvm::alignTo(filled, layout.getABITypeAlign(field->getType()));
        filled += layout.getTypeAllocSize(field->getType());
        arrays.push_back(field);
      }
      entries.push_back(builder.getInt32(positions[field]));
    }
  }
  module.eraseNamedMetadata(notes);
  entries.append(arrays);
  llvm::Constant* const table = llvm::ConstantStruct::getAnon(entries);
  return new llvm::GlobalVariable(module, table->getType(), true, llvm::GlobalValue::PrivateLinkage,
                                  table, member_notes_key);
}

} // namespace ctlpool::pass
