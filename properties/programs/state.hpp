#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "properties/programs/instructions.hpp"

// A state of the interpreter. Nothing is left out of it, and nothing is renamed.
namespace ctlpool::oracle {

inline constexpr int most_blocks = 3;
inline constexpr int most_cells = global_cells + most_blocks;

/// A cell's number. No pointer leads to a global cell, so 0 serves as null.
using Pointer = std::uint8_t;
using Number = std::int8_t;

/// Happens-before, in a form that stays finite in a loop. There is a bit for the latest write of
/// each plain variable, for each thread's latest read of it, and for each thread's latest use of
/// each block. An earlier access is ordered before one of those, or has raced already.
class HappensBefore {
public:
  /// A thread, or an object through which threads synchronise.
  enum class Holder : std::uint8_t {};
  static Holder thread(int number) { return Holder(number); }
  static Holder mutex(int cell) { return Holder(most_threads + cell); }
  static Holder atomic(int cell) { return Holder(most_threads + most_cells + cell); }
  static Holder link(int cell) { return Holder(most_threads + 2 * most_cells + cell); }
  static Holder visits() { return Holder(most_threads + 3 * most_cells); }

  /// The plain variables are numbered as their cells are, and these follow.
  static constexpr int shelf = most_cells;
  static constexpr int door = shelf + 1; // a visit reads it, and the wait for visits writes it

  void acquire(int by, Holder from) { unordered(thread(by)) &= unordered(from); }
  void release(int by, Holder to) { unordered(to) = unordered(thread(by)); }
  /// It keeps what others have released there.
  void release_too(int by, Holder to) { unordered(to) &= unordered(thread(by)); }

  /// Both return whether the access is ordered after all that it conflicts with.
  bool read(int by, int variable) {
    add(by, write_of(variable) << (1 + by));
    return follows(by, write_of(variable));
  }
  bool write(int by, int variable) {
    const bool is_ordered = follows(by, write_of(variable) * (2 * each_thread + 1));
    add(by, write_of(variable));
    return is_ordered;
  }

  void use(int by, Pointer block) { add(by, first_use_of(block) << by); }
  bool follows_every_use(int by, Pointer block) {
    return follows(by, first_use_of(block) * each_thread);
  }

private:
  using Accesses = std::uint64_t;
  static constexpr Accesses each_thread = (1U << most_threads) - 1;
  static_assert((door + 1) * (1 + most_threads) + most_blocks * most_threads <= 64);

  static Accesses write_of(int variable) { return Accesses{1} << variable * (1 + most_threads); }
  static Accesses first_use_of(Pointer block) {
    return write_of(door + 1) << (block - global_cells) * most_threads;
  }

  Accesses& unordered(Holder holder) { return unordered_[static_cast<std::size_t>(holder)]; }
  bool follows(int by, Accesses accesses) { return (unordered(thread(by)) & accesses) == 0; }
  void add(int by, Accesses access) {
    for (Accesses& accesses : unordered_) accesses |= access;
    unordered(thread(by)) &= ~access;
  }

  /// For each holder, the accesses that it is not ordered after.
  std::array<Accesses, most_threads + 3 * most_cells + 1> unordered_{};
};

enum class Phase : std::uint8_t { unstarted, running, waiting, woken, timed_out, ended, joined };

struct Thread {
  Phase phase{};
  std::uint8_t next = 0; // instruction
  std::array<Number, 2> registers{};
  Pointer pointer = 0;
  std::uint8_t reported = 0;
  Number visits = 0; // that it has begun and not ended
};

struct Cell {
  Number atomic = 0;
  Number plain = 0;
  Pointer link = 0;
  std::uint8_t holder = 0; // of the mutex: 1 plus the thread's number
  bool is_freed = false;
};

struct State {
  HappensBefore order{};
  std::array<Thread, most_threads> threads{};
  std::array<Cell, most_cells> cells{};
  Pointer shelf = 0;
  std::uint8_t blocks = 0;
  std::uint8_t padding = 0;
  std::int32_t spurious_wakeups = 0; // so far, if they are limited
};
static_assert(std::has_unique_object_representations_v<State>, "it is compared by its bytes");

} // namespace ctlpool::oracle
