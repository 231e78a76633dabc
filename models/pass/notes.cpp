#include "pass/notes.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

enum NoteOperand : std::uint8_t { address_operand, kind_operand, detail_operand, type_operand };

unsigned key_of(NoteKind kind, llvm::LLVMContext& context) {
  static llvm::SmallDenseMap<unsigned, unsigned> keys;
  const auto number = static_cast<unsigned>(kind);
  const auto [entry, is_new] = keys.try_emplace(number);
  if (is_new) entry->second = context.getMDKindID("ctlpool.note." + std::to_string(number));
  return entry->second;
}

NoteKind kind_of(const llvm::CallInst& note) {
  return static_cast<NoteKind>(
      llvm::cast<llvm::ConstantInt>(note.getArgOperand(kind_operand))->getZExtValue());
}

llvm::Metadata* take_type(llvm::Use& operand) {
  auto* const carrier = llvm::dyn_cast<llvm::CallInst>(operand);
  if (carrier == nullptr) return nullptr;
  auto* const type = llvm::dyn_cast_or_null<llvm::DIType>(carrier->getMetadata("heapallocsite"));
  operand.set(llvm::Constant::getNullValue(carrier->getType()));
  carrier->eraseFromParent();
  return type;
}

/// The loads, stores and atomic operations at the end of the steps from this address.
// NOLINTNEXTLINE(misc-no-recursion): along the steps
void list_accesses(llvm::Value& address, llvm::SmallVectorImpl<llvm::Instruction*>& accesses) {
  for (llvm::Use& use : address.uses()) {
    auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
    if (llvm::isa<llvm::GetElementPtrInst>(user)) list_accesses(*user, accesses);
    else if (llvm::isa<llvm::StoreInst>(user)
                 ? use.getOperandNo() == 1
                 : use.getOperandNo() == 0 && (llvm::isa<llvm::LoadInst>(user) || user->isAtomic()))
      accesses.push_back(user);
  }
}

/// None if the note marks a moment.
std::optional<llvm::SmallVector<llvm::Instruction*>> subjects_of(llvm::CallInst& note) {
  llvm::SmallVector<llvm::Instruction*> subjects;
  const auto add_users = [&](auto is_wanted) {
    for (llvm::Use& use : note.uses()) {
      if (is_wanted(use)) subjects.push_back(llvm::cast<llvm::Instruction>(use.getUser()));
    }
    return subjects;
  };
  switch (kind_of(note)) {
  case NoteKind::global: return subjects;
  case NoteKind::access:
  case NoteKind::free_bit_field: return list_accesses(note, subjects), subjects;
  case NoteKind::row:
  case NoteKind::member_in_a_call: return add_users([](const llvm::Use& /*use*/) { return true; });
  case NoteKind::assigned:
  case NoteKind::bytes:
  case NoteKind::destroyed_by_a_call:
    return add_users([](const llvm::Use& use) {
      return llvm::isa<llvm::CallBase>(use.getUser()) && use.getOperandNo() == 0;
    });
  default: return std::nullopt;
  }
}

void take_note(llvm::CallInst& note) {
  llvm::LLVMContext& context = note.getContext();
  const unsigned key = key_of(kind_of(note), context);
  llvm::MDNode* const facts =
      llvm::MDNode::get(context, {llvm::ValueAsMetadata::get(note.getArgOperand(detail_operand)),
                                  take_type(note.getArgOperandUse(type_operand)),
                                  take_type(note.getArgOperandUse(type_operand + 1))});
  const auto subjects = subjects_of(note);
  // Its one user is the store to a variable that shows where the scope ends.
  if (kind_of(note) != NoteKind::declared)
    note.replaceAllUsesWith(note.getArgOperand(address_operand));
  if (!subjects) return note.setMetadata(key, facts);
  for (llvm::Instruction* subject : *subjects) {
    if (!subject->hasMetadata(key)) subject->setMetadata(key, facts);
  }
  note.eraseFromParent();
}

} // namespace

bool is_a_note(const llvm::Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr &&
         call->getCalledOperand()->getName() == llvm::StringRef(support::note_function);
}

void take_notes(llvm::Module& module) {
  if (module.getFunction(support::note_function) == nullptr) return;
  for (llvm::Function& function : module) {
    auto calls = all_of_kind<llvm::CallInst>(function);
    llvm::erase_if(calls, std::not_fn(is_a_note));
    // The outer note first, so that an inner one finds the real users of its address.
    for (llvm::CallInst* note : llvm::reverse(calls)) take_note(*note);
  }
}

void erase_notes(llvm::Module& module) {
  for (const llvm::StringRef name : {support::note_function, support::type_function}) {
    llvm::Function* const function = module.getFunction(name);
    if (function == nullptr) continue;
    for (llvm::User* note : llvm::make_early_inc_range(function->users())) {
      while (!note->use_empty())
        llvm::cast<llvm::Instruction>(note->user_back())->eraseFromParent();
      llvm::cast<llvm::Instruction>(note)->eraseFromParent();
    }
    function->eraseFromParent();
  }
}

std::optional<Note> note_on(const llvm::Instruction& code, NoteKind kind) {
  const llvm::MDNode* const facts = code.hasMetadataOtherThanDebugLoc()
                                        ? code.getMetadata(key_of(kind, code.getContext()))
                                        : nullptr;
  if (facts == nullptr) return std::nullopt;
  return Note{const_cast<llvm::Instruction*>(&code),
              llvm::mdconst::extract<llvm::ConstantInt>(facts->getOperand(0))->getZExtValue(),
              llvm::cast_or_null<llvm::DIType>(facts->getOperand(1)),
              llvm::cast_or_null<llvm::DIType>(facts->getOperand(2))};
}

llvm::SmallVector<Note> notes_in(llvm::Function& function, NoteKind kind) {
  llvm::SmallVector<Note> notes;
  for (const llvm::Instruction& code : llvm::instructions(function)) {
    if (const std::optional<Note> note = note_on(code, kind)) notes.push_back(*note);
  }
  return notes;
}

llvm::SmallVector<llvm::StringRef> tags_among(llvm::DINodeArray annotations, llvm::StringRef tag) {
  llvm::SmallVector<llvm::StringRef> found;
  if (!annotations) return found;
  for (const llvm::MDOperand& annotation : annotations->operands()) { // a kind and a text
    const auto* const text =
        llvm::dyn_cast<llvm::MDString>(llvm::cast<llvm::MDNode>(annotation)->getOperand(1));
    if (text != nullptr && text->getString().starts_with(tag))
      found.push_back(text->getString().drop_front(tag.size()));
  }
  return found;
}

} // namespace ctlpool::pass
