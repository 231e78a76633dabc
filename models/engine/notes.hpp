#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "engine/engine.hpp"

namespace ctlpool::engine {

/// Which notes an observer has used, with a bit for each thread or subject. A search that reuses
/// the result of a step clears these before the step, and so learns what the result rests on.
struct NoteUses {
  std::uint32_t threads = 0;
  std::uint32_t subjects = 0;
  std::uint32_t stacks = 0; // notes that repeat what a thread's stack holds, and are in no state
};
inline NoteUses note_uses;

/// For uses of notes that decide nothing but a name, such as a search for a free one.
class UnreportedUses {
public:
  UnreportedUses() = default;
  UnreportedUses(const UnreportedUses&) = delete;
  UnreportedUses& operator=(const UnreportedUses&) = delete;
  ~UnreportedUses() { note_uses = before_; }

private:
  NoteUses before_ = note_uses;
};

/// An observer's array with a note for each thread or subject. It reports each use.
template <class Note, std::uint32_t NoteUses::* Uses> class Notes {
public:
  Note& operator[](std::size_t index) { return notes_[used(index)]; }
  const Note& operator[](std::size_t index) const { return notes_[used(index)]; }
  Note& at(std::size_t index) { return notes_.at(used(index)); }
  [[nodiscard]] const Note& at(std::size_t index) const { return notes_.at(used(index)); }

  Note* begin() { return all_used(notes_.data()); }
  [[nodiscard]] const Note* begin() const { return all_used(notes_.data()); }
  Note* end() { return all_used(notes_.data() + count); }
  [[nodiscard]] const Note* end() const { return all_used(notes_.data() + count); }

  /// For ObserverMemory.
  [[nodiscard]] std::span<const std::byte> bytes() const {
    return std::as_bytes(std::span(notes_));
  }

private:
  static constexpr std::size_t count = 32;
  static_assert(max_threads == count && max_subjects == count);

  static std::size_t used(std::size_t index) {
    note_uses.*Uses |= 1U << index % count;
    return index;
  }
  template <class Pointer> static Pointer all_used(Pointer pointer) {
    note_uses.*Uses = ~0U;
    return pointer;
  }

  std::array<Note, count> notes_{};
};

template <class Note> using ThreadNotes = Notes<Note, &NoteUses::threads>;
template <class Note> using SubjectNotes = Notes<Note, &NoteUses::subjects>;
template <class Note> using StackNotes = Notes<Note, &NoteUses::stacks>;

} // namespace ctlpool::engine
