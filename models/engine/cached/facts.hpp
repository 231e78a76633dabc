#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/footprint.hpp"
#include "engine/cached/value_graph.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

/// What is known about one word in every block of a class. Each field has a byte for each byte.
struct WordFacts {
  Word broken_guards; // bits of the guards (see below) that some access has gone without
  Word written;       // by an atomic operation, after the block could be shared
  Word ghost;         // counters that nothing looks at: they are left out of the state
  Word never_ghost;
};

/// A guard is a reason why accesses cannot race: all of them read, or all hold one certain lock.
inline constexpr std::uint8_t read_only_guard = 0x80;
inline constexpr int lock_guard_count = 7;

/// Things that most programs never do, and that cost states or time once one does.
enum class Habit : std::uint8_t {
  probes_locks,          // so taking and releasing a lock no longer commute with everything
  notifies_without_lock, // so a notification can slip in before a wait
  shares_stacks,
  uses_weak_orders, // so a thread can learn what another did without being ordered after it
  may_read_stale_values,
  reads_clock,
  needs_many_threads,
};

/// The search assumes the best about the program and learns otherwise as it goes. An assumption
/// holds up to the first step that breaks it, so the reduced search reaches that step, and learns.
/// A search proves something only if version() stayed the same from its start to its end.
class Facts {
public:
  /// Blocks from the program's set-up have facts of their own; others share them by size.
  static constexpr std::uint32_t pinned_words = 8192;
  static constexpr std::uint32_t widest_class = 64;
  static constexpr std::uint32_t class_words = widest_class * (widest_class + 1) / 2;

  static constexpr std::uint32_t first_word_of_class(std::uint32_t words, bool scaffolding) {
    const std::uint32_t width = words < widest_class ? words : widest_class;
    return pinned_words + (scaffolding ? class_words : 0) + width * (width - 1) / 2;
  }

  explicit Facts(support::Sharing sharing)
      : region_(sizeof(Known), sharing), known_(region_.as<Known>()) {}

  [[nodiscard]] std::uint64_t version() const {
    return std::atomic_ref(known_->version).load(std::memory_order_acquire);
  }
  [[nodiscard]] WordFacts& word(std::uint32_t index) const { return known_->words[index]; }
  [[nodiscard]] bool has(Habit habit) const { return (known_->habits & bit_of(habit)) != 0; }

  void learn(Habit habit) { learn(known_->habits, bit_of(habit)); }

  void learn(Word& facts, Word bits) {
    if ((bits & ~facts) == 0) [[likely]]
      return;
    invalidate();
    std::atomic_ref(facts).fetch_or(bits);
  }

  [[nodiscard]] Footprints& footprints() const { return known_->footprints; }
  [[nodiscard]] ValueGraph& values() const { return known_->values; }
  void learn_change(Address place, Word from, Word to) {
    const auto add = [&](Word before, Word after) {
      if (known_->values.add(place, before, after)) invalidate();
    };
    add(from, to);
    // On some rare schedule a count usually rises where it was seen to fall, and one higher than
    // it was seen to go. Assuming too much is sound, and saves a fresh start late in the search.
    if (to + 1 == from) add(to, from);
    if (to + 1 == from || from + 1 == to) add(std::max(from, to), std::max(from, to) + 1);
  }

  void break_guards(WordFacts& facts, Word bits) {
    const Word before = std::atomic_ref(facts.broken_guards).fetch_or(bits);
    if (unguarded_bytes(before | bits) != unguarded_bytes(before)) invalidate();
  }

  void revoke_ghost(WordFacts& facts, Word bytes) {
    learn(facts.never_ghost, bytes);
    invalidate();
    std::atomic_ref(facts.ghost).fetch_and(~bytes);
  }

  /// The guard that the lock at this fixed address stands for; 0 once there are none left.
  std::uint8_t guard_of(Address lock) {
    for (int guard = 0; guard < lock_guard_count; ++guard) {
      std::atomic_ref slot(known_->guard_locks[guard]);
      Address owner = slot.load(std::memory_order_relaxed);
      if (owner == 0 && slot.compare_exchange_strong(owner, lock)) owner = lock;
      if (owner == lock) return static_cast<std::uint8_t>(1U << guard);
    }
    return 0;
  }

  /// Nonzero in each byte for which no guard is left.
  static constexpr Word unguarded_bytes(Word broken) {
    constexpr Word low_bits = 0x7f7f'7f7f'7f7f'7f7f;
    return ((broken & low_bits) + 0x0101'0101'0101'0101) & broken & ~low_bits;
  }

private:
  struct Known {
    std::uint64_t version;
    Word habits;
    std::array<Address, lock_guard_count> guard_locks;
    ValueGraph values;
    Footprints footprints;
    alignas(64) std::array<WordFacts, pinned_words + 2 * class_words> words;
  };

  static constexpr Word bit_of(Habit habit) { return Word{1} << static_cast<unsigned>(habit); }
  void invalidate() { std::atomic_ref(known_->version).fetch_add(1); }

  support::Region region_;
  Known* known_;
};

} // namespace ctlpool::engine::cached
