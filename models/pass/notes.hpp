#pragma once

#include <optional>

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

#include "support/source_notes.hpp"

// The front end's notes: see support/source_notes.hpp.
namespace ctlpool::pass {

using support::NoteKind;

struct Note {
  /// The instruction that it is about, or else the note itself, which marks a moment.
  llvm::Instruction* place;
  std::uint64_t detail;
  const llvm::DIType* type;
  const llvm::DIType* owner;

  /// For one that marks a moment.
  [[nodiscard]] llvm::Value* address() const { return place->getOperand(0); }
  template <class Enumeration> [[nodiscard]] bool says(Enumeration value) const {
    return detail == static_cast<std::uint64_t>(value);
  }
};

/// Comes first of all. It takes each note out of the way of its address.
void take_notes(llvm::Module& module);
/// Those that mark a moment stay in the code until this.
void erase_notes(llvm::Module& module);

bool is_a_note(const llvm::Value* value);
std::optional<Note> note_on(const llvm::Instruction& code, NoteKind kind);
llvm::SmallVector<Note> notes_in(llvm::Function& function, NoteKind kind);

/// What follows that tag, each time that a declaration has it.
llvm::SmallVector<llvm::StringRef> tags_among(llvm::DINodeArray annotations, llvm::StringRef tag);

} // namespace ctlpool::pass
