#pragma once

namespace ctlpool::runtime {

/// Says that a thread holds a lock.
struct Hold {
  const void* lock;
  Hold* next;
};

/// Locks that one thread holds, newest first. Asking the lock itself would take a step, and would
/// order the thread after the lock's other users.
class Holds {
public:
  [[nodiscard]] bool empty() const { return newest_ == nullptr; }

  /// Null if the thread does not hold it.
  Hold* find(const void* lock) { return *link_to(lock); }

  void add(Hold& hold, const void* lock) {
    hold = {lock, newest_};
    newest_ = &hold;
  }

  /// Takes out the newest hold on the lock, and returns it. Null if there is none.
  Hold* remove(const void* lock) {
    Hold** const link = link_to(lock);
    Hold* const hold = *link;
    if (hold == nullptr) return nullptr;
    *link = hold->next;
    *hold = {};
    return hold;
  }

private:
  Hold** link_to(const void* lock) {
    Hold** link = &newest_;
    while (*link != nullptr && (*link)->lock != lock) link = &(*link)->next;
    return link;
  }

  Hold* newest_ = nullptr;
};

/// They are kept apart since only POSIX lets a thread end while it holds a lock.
inline thread_local Holds posix_holds;
inline thread_local Holds cpp_holds;

} // namespace ctlpool::runtime
