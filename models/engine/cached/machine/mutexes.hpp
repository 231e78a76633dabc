#pragma once

#include <optional>

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// A mutex is a word of the model's memory. It holds 0, or the top of its owner's stack less the
/// depth of recursion. The owner is thus a pointer, which the fingerprint renames like any other.
class Mutexes : Part {
public:
  using Part::Part;

  void lock(const MutexUse& use);
  bool try_lock(const MutexUse& use, bool may_fail_anyway = false);
  void unlock(Address mutex);

  [[nodiscard]] static bool is_free(Address mutex) { return *at(mutex) == 0; }
  [[nodiscard]] static std::optional<int> holder_of(Address mutex) {
    return in_stacks(*at(mutex)) ? std::optional(stack_owner(*at(mutex))) : std::nullopt;
  }
  [[nodiscard]] static bool can_take(int thread, const MutexUse& use) {
    return is_free(use.mutex) || (use.is_recursive && holder_of(use.mutex) == thread);
  }

  // ---- For a wait, which gives its mutex up and takes it back

  void note_contention(Address mutex) {
    if (program_.mixes_accesses) memory_.accesses.note_contention(mutex, word_size);
  }
  void take(Address mutex);
  void give_up(Address mutex);
  [[nodiscard]] Mover mover_for_taking() const;
  [[nodiscard]] Mover mover_for_giving_up() const;

private:
  Lockset bit_of(Address mutex);
};

} // namespace ctlpool::engine::cached
