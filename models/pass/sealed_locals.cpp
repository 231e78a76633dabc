// The seals of local variables, parameters, temporaries and results.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

#include "pass/declarations.hpp"
#include "pass/faults.hpp"
#include "pass/lifetimes.hpp"
#include "pass/notes.hpp"
#include "pass/program.hpp"
#include "pass/sealer.hpp"
#include "pass/seals.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

/// Of the variable's address, and of those of its parts.
llvm::SmallVector<const llvm::Use*> uses_within(const llvm::Value& local) {
  llvm::SmallVector<const llvm::Use*> uses;
  for (llvm::SmallVector<const llvm::Value*> addresses{&local}; !addresses.empty();) {
    for (const llvm::Use& use : addresses.pop_back_val()->uses()) {
      if (llvm::isa<llvm::GetElementPtrInst>(use.getUser())) addresses.push_back(use.getUser());
      else if (!llvm::isa<llvm::LifetimeIntrinsic>(use.getUser()) &&
               !is_a_tag_marker(use.getUser()) && !is_a_note(use.getUser()) &&
               !ends_an_object(use.getUser()))
        uses.push_back(&use);
    }
  }
  return uses;
}

bool is_a_read(const llvm::Use& use) {
  return llvm::isa<llvm::LoadInst>(use.getUser()) ||
         (llvm::isa<llvm::MemTransferInst>(use.getUser()) && use.getOperandNo() == 1);
}

bool is_a_write(const llvm::Use& use) {
  return (llvm::isa<llvm::StoreInst>(use.getUser()) && use.getOperandNo() == 1) ||
         (llvm::isa<llvm::MemIntrinsic>(use.getUser()) && use.getOperandNo() == 0);
}

/// That of an array is a loop.
bool leads_to_a_destructor(const llvm::Use& use) {
  const auto destroys = [](const llvm::Use* use) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(use->getUser());
    return call != nullptr && use->getOperandNo() == 0 && calls_a_destructor(*call);
  };
  return llvm::isa<llvm::PHINode>(use.getUser())
             ? llvm::any_of(uses_within(*use.getUser()), destroys)
             : destroys(&use);
}

void unseal_for_destructors(llvm::AllocaInst& local) {
  for (const llvm::Use* use : uses_within(local)) {
    if (leads_to_a_destructor(*use)) emit_tag_call(*place_of(*use), unseal_variable, {&local});
  }
}

/// A variable or a temporary that has just got its value.
struct Subject {
  Note note;
  Tags const_bytes;
  /// Those that come before the note, as the initialiser's do.
  llvm::SmallVector<llvm::Instruction*> earlier_uses{};
};

/// Leaves out those that cannot be written later.
llvm::SmallVector<Subject> subjects_in(llvm::Function& function, ConstBytes& const_bytes) {
  llvm::SmallVector<Subject> subjects;
  for (const NoteKind kind : {NoteKind::declared, NoteKind::initialised, NoteKind::temporary}) {
    for (const Note& note : notes_in(function, kind)) {
      if (kind != NoteKind::temporary || llvm::isa<llvm::AllocaInst>(note.address()))
        subjects.push_back({note, const_bytes.of(note.type)});
    }
  }
  llvm::DenseMap<const llvm::Instruction*, std::size_t> positions;
  if (!subjects.empty()) {
    for (const auto& [position, code] : llvm::enumerate(llvm::instructions(function)))
      positions[&code] = position;
  }
  llvm::erase_if(subjects, [&](Subject& subject) {
    if (subject.const_bytes.empty()) return true;
    if (subject.note.says(support::Home::globals)) return false;
    bool may_be_written = false;
    for (const llvm::Use* use : uses_within(*subject.note.address())) {
      const bool is_earlier =
          positions.lookup(place_of(*use)) < positions.lookup(subject.note.place);
      if (is_earlier) subject.earlier_uses.push_back(place_of(*use));
      may_be_written |=
          !is_a_read(*use) && !leads_to_a_destructor(*use) && !(is_earlier && is_a_write(*use));
    }
    return !may_be_written;
  });
  return subjects;
}

void seal_local(const Subject& subject, llvm::AllocaInst& local) {
  // With no marked lifetime, it stays the same block when it is initialised again.
  if (subject.note.says(support::Home::frame) &&
      markers_of(local, llvm::Intrinsic::lifetime_start).empty()) {
    for (llvm::Instruction* use : subject.earlier_uses)
      emit_tag_call(*use, unseal_variable, {&local});
  }
  unseal_for_destructors(local);
  seal_before(*subject.note.place, local, subject.const_bytes);
}

/// The place of a result, of a parameter that the caller has made, or in a coroutine's frame is
/// const only while this variable is in scope.
void seal_guest(const Subject& subject) {
  llvm::Value* const place = subject.note.address();
  llvm::Instruction& start = *subject.note.place;
  const auto unseal_before = [&](llvm::Instruction& end) {
    mark_bytes(end, unseal_result, place, subject.const_bytes.size());
  };
  emit_tag_call(start, seal_result, {place}, &subject.const_bytes);
  for (llvm::User* store : start.users()) {
    auto& witness = *llvm::cast<llvm::AllocaInst>(llvm::getLoadStorePointerOperand(store));
    for (llvm::Instruction* end : markers_of(witness, llvm::Intrinsic::lifetime_end))
      unseal_before(*end);
  }
  if (!llvm::isa<llvm::Argument>(place) || start.getFunction()->isPresplitCoroutine()) return;
  for (llvm::LandingPadInst* pad : all_of_kind<llvm::LandingPadInst>(*start.getFunction()))
    pad->setCleanup(true);
  for (llvm::EscapeEnumerator exits(*start.getFunction());
       llvm::IRBuilder<>* const exit = exits.Next();)
    unseal_before(*exit->GetInsertPoint());
}

/// Whether the write may reach a byte that the seal is for.
bool may_break(const llvm::Instruction& seal, const llvm::Use& write) {
  if (is_a_call_of(&seal, seal_variable) || !llvm::isa<llvm::StoreInst>(write.getUser()))
    return true;
  const llvm::DataLayout& layout = seal.getDataLayout();
  const std::optional<std::int64_t> first = write->getPointerOffsetFrom(seal.getOperand(0), layout);
  if (!first || *first < 0) return true;
  const llvm::ArrayRef<Tag> const_bytes = map_in(seal);
  return llvm::any_of(
      llvm::seq<std::uint64_t>(layout.getTypeStoreSize(write.getUser()->getOperand(0)->getType())),
      [&](std::uint64_t byte) { return const_bytes[(*first + byte) % const_bytes.size()] != 0; });
}

} // namespace

void seal_locals_of(llvm::Function& function, ConstBytes& const_bytes) {
  for (const Subject& subject : subjects_in(function, const_bytes)) {
    const Note& note = subject.note;
    auto* const local = llvm::dyn_cast<llvm::AllocaInst>(note.address());
    if (note.says(support::Home::globals))
      seal_before(*note.place, *note.address(), subject.const_bytes);
    else if (local != nullptr && !note.says(support::Home::result) &&
             (!function.isPresplitCoroutine() ||
              !markers_of(*local, llvm::Intrinsic::lifetime_start).empty()))
      seal_local(subject, *local);
    else seal_guest(subject);
  }
}

void unseal_unwritten_locals(llvm::Function& function) {
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (llvm::none_of(local->users(), is_a_seal)) continue;
    llvm::SmallVector<llvm::Instruction*> seals;
    llvm::SmallVector<llvm::Instruction*> unseals;
    llvm::SmallVector<const llvm::Use*> all_writes;
    const bool is_only_accessed = llvm::all_of(uses_within(*local), [&](const llvm::Use* use) {
      auto* const user = llvm::cast<llvm::Instruction>(use->getUser());
      if (is_a_seal(user))
        (is_a_call_of(user, unseal_variable) || is_a_call_of(user, unseal_result) ? unseals : seals)
            .push_back(user);
      else if (is_a_write(*use)) all_writes.push_back(use);
      else return is_a_read(*use);
      return true;
    });
    llvm::SmallVector<llvm::Instruction*> writes;
    for (const llvm::Use* write : all_writes) {
      if (llvm::any_of(seals,
                       [&](const llvm::Instruction* seal) { return may_break(*seal, *write); }))
        writes.push_back(llvm::cast<llvm::Instruction>(write->getUser()));
    }
    auto fresh_starts = markers_of(*local, llvm::Intrinsic::lifetime_start);
    fresh_starts.append(unseals);
    if (!is_only_accessed || may_come_after(writes, seals, fresh_starts)) continue;
    for (llvm::Instruction* marker : llvm::concat<llvm::Instruction*>(seals, unseals))
      marker->eraseFromParent();
  }
}

} // namespace ctlpool::pass
