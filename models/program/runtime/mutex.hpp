#pragma once

#include <pthread.h>

#include <cstddef>
#include <cstdint>

#include "engine/cached/abi/program_abi.hpp"
#include "program/runtime/holds.hpp"
#include "program/runtime/life.hpp"

namespace ctlpool::runtime {

/// Whose rules an object follows. include/bits/gthr.h writes `cpp` into each mutex of that library.
enum class Standard : std::uint8_t { posix, cpp, c11, c11_timed };

/// pthread_mutex_t, mtx_t and the C++ mutexes, with the kind where glibc's initialisers put it.
struct Mutex {
  std::uint64_t engines{};
  AnchoredLife life;
  int kind;
  Standard standard;
  std::uint8_t waiters{};    // on any condition; under the mutex
  std::uint16_t reentries{}; // under the mutex
  Hold hold{};               // under the mutex

  void init(int wanted_kind, Standard wanted_standard) {
    life.begin("a mutex");
    *this = {.life = life, .kind = wanted_kind, .standard = wanted_standard};
  }

  void require_alive() const {
    if (standard == Standard::cpp) life.require_unless_zero("a mutex");
    else life.require_unless_static("a mutex");
  }

  /// The running thread's list for this mutex. Null for the kinds that need no owner: the engine
  /// knows enough of those.
  [[nodiscard]] Holds* holds() const {
    if (standard == Standard::cpp) return &cpp_holds;
    const bool has_owner = kind == PTHREAD_MUTEX_RECURSIVE || kind == PTHREAD_MUTEX_ERRORCHECK;
    return has_owner ? &posix_holds : nullptr;
  }

  [[nodiscard]] bool is_known_to_be_ours() const {
    Holds* const list = holds();
    return list != nullptr && list->find(this) != nullptr;
  }

  /// Comes after the engine has given the mutex to this thread.
  void note_taken() {
    if (is_known_to_be_ours()) {
      if (++reentries == 0) ctlpool_reach_limit("the limit of 65,536 holds on a recursive mutex");
    } else if (Holds* const list = holds()) {
      list->add(hold, this);
    }
  }

  /// Comes before an unlock or a wait. False if that must return EPERM.
  bool note_giving_up() {
    Holds* const list = holds();
    if (list == nullptr) return true;
    if (list->find(this) == nullptr) {
      if (standard == Standard::posix) return false;
      ctlpool_misused("a thread unlocks, or waits with, a mutex that it does not hold");
    }
    if (reentries > 0) --reentries;
    else list->remove(this);
    return true;
  }
};
static_assert(sizeof(Mutex) <= sizeof(pthread_mutex_t));
static_assert(offsetof(Mutex, kind) == offsetof(pthread_mutex_t, __data.__kind));
static_assert(offsetof(Mutex, standard) == offsetof(pthread_mutex_t, __data.__spins));

/// pthread_cond_t, cnd_t and std::condition_variable. The engine keeps the waiters.
struct Condition {
  AnchoredLife life;
  clockid_t clock; // the static initialiser leaves it CLOCK_REALTIME
};

} // namespace ctlpool::runtime
