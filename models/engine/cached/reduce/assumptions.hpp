#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/reduce/atomic_habits.hpp"
#include "engine/cached/reduce/footprint.hpp"
#include "engine/cached/reduce/value_graph.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

inline constexpr Word each_byte = 0x0101'0101'0101'0101;

/// A lockset has a bit for each reason why accesses cannot race: all of them hold one certain lock,
/// or all of them read.
using Lockset = std::uint8_t;
inline constexpr Lockset only_reads = 0x80;
inline constexpr int locks_in_a_lockset = 7;

/// What is known about one word in every block of a class. Each field has a byte for each byte.
struct WordUsage {
  Word lost_locks; // the bits of the lockset that some access has gone without
  Word written;    // by an atomic operation, after the block could be shared
  Word write_only; // counters that nothing looks at: they are left out of the state
  Word never_write_only;
  /// These two tell whether a plain and an atomic access could meet, in a program that may mix
  /// them.
  Word used_plainly;
  Word used_atomically;
  Word habits; // AtomicHabits

  /// Nonzero in each byte whose lockset is empty.
  static constexpr Word unprotected_in(Word lost_locks) {
    constexpr Word low_bits = 0x7f7f'7f7f'7f7f'7f7f;
    return ((lost_locks & low_bits) + each_byte) & lost_locks & ~low_bits;
  }
  [[nodiscard]] Word unprotected() const { return unprotected_in(lost_locks); }
};

/// The types as which one word in every block of a class is read and written, byte by byte. While a
/// byte has only one, no read of it can fail, so a state need not say whether it has that or none.
struct TypeUsage {
  Word ones;       // the bits that are 1 in the number of some type
  Word zeros;      // and those that are 0 in some
  Word mixed;      // 0xff for a byte that has had two
  Word exact_type; // of the first pointer or enumeration there
  Word owner;      // the first that is known
};

/// What holds of most programs, and saves states or time while it does.
enum class Assumption : std::uint8_t {
  locks_are_never_tried,   // so taking one is a right mover, and releasing it a left mover
  notifiers_hold_the_lock, // so no notification slips in before a wait
  stacks_are_private,
  communication_synchronises, // a thread that learns what another did is ordered after it
  loads_see_the_newest,       // and each store becomes the newest, so no atomic keeps a history
  sc_order_is_the_schedule,   // so an atomic with only seq_cst operations keeps none
  no_fence_acquires,
  no_fence_is_seq_cst,
  summaries_suffice,   // a history that goes round a few values may stand for more than it holds
  histories_are_short, // if not, only their newest stores are tried, and nothing is proved
  nothing_is_trapped,  // so a step may leave to a stale load what others could see in its middle
  dead_addresses_are_not_compared, // so it does not matter which block ended before which began
  pointers_are_aligned,            // so each is a word of the state, and can be renamed
  addresses_do_not_escape,         // into numbers that the search cannot follow
  counters_cannot_overflow,        // so one that nothing reads may have any value
  no_time_is_rounded,              // or none in floating point decides anything
  steps_follow_from_keys,          // so that one which was memoised need not be run
  nothing_leaks, // once a leak is known, the search goes on past leaks, for a worse fault
};

/// The search assumes the best about the program and learns otherwise as it goes. An assumption
/// holds up to the first step that breaks it, so the reduced search reaches that step, and learns.
/// A search proves something only if version() stayed the same from its start to its end.
class Assumptions {
public:
  /// Each block from the program's set-up is a class of its own; others share one by size.
  static constexpr std::uint32_t fixed_words = 8192;
  static constexpr std::uint32_t class_words = widest_class * (widest_class + 1) / 2;

  static constexpr std::uint32_t first_word_of_class(std::uint32_t words, bool collectable) {
    const std::uint32_t width = words < widest_class ? words : widest_class;
    return fixed_words + (collectable ? class_words : 0) + width * (width - 1) / 2;
  }

  /// The local variables of one declaration are a class. Far-apart declarations may overlap.
  static constexpr std::uint32_t site_words = 1U << 16U;
  static constexpr std::uint32_t first_site_word = fixed_words + 2 * class_words;
  static constexpr std::uint32_t first_word_of_site(std::uint32_t site) {
    return first_site_word + site % site_words;
  }

  explicit Assumptions(support::Sharing sharing, MemoryRules rules = {})
      : region_(sizeof(Known), sharing), known_(region_.as<Known>()), rules_(rules) {}

  [[nodiscard]] std::uint64_t version() const {
    return std::atomic_ref(known_->version).load(std::memory_order_acquire);
  }

  [[nodiscard]] bool holds(Assumption assumption) const {
    return (known_->refuted & bit_of(assumption)) == 0;
  }
  void refute(Assumption assumption) { learn(known_->refuted, bit_of(assumption)); }

  [[nodiscard]] bool may_rename() const {
    return holds(Assumption::pointers_are_aligned) && holds(Assumption::addresses_do_not_escape);
  }
  /// Something of which the search tries only a sample, so that it can find faults but prove
  /// nothing. Both texts are constants, and the place may be empty.
  struct Gap {
    const char* what;
    const char* place;
  };
  void note_gap(Gap gap) {
    if (known_->gap.what != nullptr) return;
    known_->gap.place = gap.place;
    std::atomic_ref(known_->gap.what).store(gap.what);
  }
  [[nodiscard]] std::optional<Gap> gap() const {
    return known_->gap.what != nullptr ? std::optional(known_->gap) : std::nullopt;
  }
  void note_escape(const char* place) {
    note_gap({"an address that becomes a number, so that other addresses could give other results; "
              "use an index or an id instead",
              place});
    refute(Assumption::addresses_do_not_escape);
  }

  [[nodiscard]] WordUsage& word(std::uint32_t index) const { return known_->words[index]; }

  [[nodiscard]] TypeUsage& types_at(std::uint32_t index) const { return known_->types[index]; }
  void note_type(TypeUsage& usage, Word bytes, std::uint8_t type) {
    const Word ones = type * each_byte & bytes;
    const Word zeros = bytes & ~ones;
    if (((ones & ~usage.ones) | (zeros & ~usage.zeros)) != 0) [[unlikely]]
      add_type(usage, ones, zeros);
  }
  /// `known` is one of the last two fields.
  void note_detail(TypeUsage& usage, Word& known, Word bytes, Word detail) {
    Word first = 0;
    if (known != detail && (bytes & ~usage.mixed) != 0 &&
        !std::atomic_ref(known).compare_exchange_strong(first, detail) && first != detail)
      learn(usage.mixed, bytes);
  }

  /// Whether a local variable of this class has been used by a thread other than its own.
  [[nodiscard]] bool is_shared(std::uint32_t site_class) const {
    return known_->shared_sites[site_class - first_site_word] != 0;
  }
  void note_sharing(std::uint32_t site_class) {
    learn(known_->shared_sites[site_class - first_site_word], 1);
  }

  /// Sets bits in a field of a WordUsage.
  void learn(Word& field, Word bits) {
    if ((bits & ~field) == 0) [[likely]]
      return;
    invalidate();
    std::atomic_ref(field).fetch_or(bits);
  }

  /// A fresh start would lose much from now on, and a size of block that is still unused is rare.
  /// So such blocks count as unprotected from their first use, and their free refutes nothing.
  void stop_hoping_for_locks() { known_->hopes_for_no_locks = true; }

  void lose_locks(WordUsage& usage, Word bits) {
    if (gives_up_unused(usage)) return;
    const Word before = std::atomic_ref(usage.lost_locks).fetch_or(bits);
    if (WordUsage::unprotected_in(before | bits) != WordUsage::unprotected_in(before)) invalidate();
  }

  void note_counting(WordUsage& usage, Word bytes) {
    learn(usage.write_only, bytes & ~usage.never_write_only);
  }

  void note_use(WordUsage& usage, Word bytes, bool is_atomic) {
    Word& field = is_atomic ? usage.used_atomically : usage.used_plainly;
    if ((bytes & ~field) == 0) [[likely]]
      return;
    std::atomic_ref(field).fetch_or(bytes);
    if ((usage.used_atomically & usage.used_plainly & bytes) != 0) invalidate();
  }

  // ---- Weak orders

  /// The program itself has one, whether or not that matters.
  void note_weak_order() {
    if (!known_->has_weak_order) known_->has_weak_order = true;
  }
  [[nodiscard]] bool has_weak_order() const { return known_->has_weak_order; }
  void note_fence(MemoryOrder order);
  /// Returns them together with those that were known.
  AtomicHabits note_habits(WordUsage& usage, Word bytes, AtomicHabits habits) {
    const Word wanted = habits.bits() * each_byte & bytes;
    if ((wanted & ~usage.habits) != 0) [[unlikely]]
      add_habits(usage, bytes, wanted);
    return AtomicHabits::in(usage.habits & bytes);
  }
  /// For all the atomics on threads' stacks.
  [[nodiscard]] WordUsage& stack_word() const { return known_->stack_word; }

  [[nodiscard]] bool keeps_history(AtomicHabits habits) const {
    return !holds(Assumption::loads_see_the_newest) && habits.has(AtomicHabits::may_lag) &&
           (habits.has(AtomicHabits::weak) || !holds(Assumption::sc_order_is_the_schedule));
  }
  [[nodiscard]] bool summarises(AtomicHabits habits) const {
    return habits.has(AtomicHabits::repeats) && holds(Assumption::summaries_suffice) &&
           holds(Assumption::histories_are_short);
  }
  [[nodiscard]] bool moves_stale_accesses(AtomicHabits habits) const {
    return keeps_history(habits) && !habits.has(AtomicHabits::needs_newest) &&
           holds(Assumption::histories_are_short) && holds(Assumption::nothing_is_trapped);
  }
  /// These two count stores, but for updates that leave the value as it was.
  [[nodiscard]] int longest_history() const { return rules_.history.value_or(MemoryRules::cap); }
  [[nodiscard]] int longest_window(AtomicHabits habits) const;
  void note_long_history(const CallStack& place);
  [[nodiscard]] CallStack place_of_long_history() const;

  /// The program looks at these bytes.
  void note_reading(WordUsage& usage, Word bytes) {
    const Word revoked = usage.write_only & bytes;
    if (revoked == 0) [[likely]]
      return;
    learn(usage.never_write_only, revoked);
    invalidate();
    std::atomic_ref(usage.write_only).fetch_and(~revoked);
  }

  /// The bit that the lock at this fixed address has in a lockset; 0 once there are none left.
  Lockset bit_of_lock(Address lock) {
    for (int bit = 0; bit < locks_in_a_lockset; ++bit) {
      std::atomic_ref slot(known_->locks[bit]);
      Address owner = slot.load(std::memory_order_relaxed);
      if (owner == 0 && slot.compare_exchange_strong(owner, lock)) owner = lock;
      if (owner == lock) return static_cast<Lockset>(1U << bit);
    }
    return 0;
  }

  [[nodiscard]] Footprints& footprints() const { return known_->footprints; }
  [[nodiscard]] ValueGraph& values() const { return known_->values; }

  void note_change(Address atomic, Word from, Word to) {
    const auto add = [&](Word before, Word after) {
      if (known_->values.add(atomic, before, after)) invalidate();
    };
    if (known_->values.has(atomic, from, to)) [[likely]]
      return;
    add(from, to);
    // On some rare schedule a count usually goes higher than it was seen to, and rises where it was
    // seen to fall. Assuming too much is sound, and saves a fresh start late in the search.
    if (from + 1 == to) add(to, to + 1);
    for (Word count = to; to + 1 == from && count < from + room_for_counts; ++count) {
      add(count, count + 1);
      add(count + 1, count);
    }
  }

private:
  static constexpr Word room_for_counts = 3;

  struct Known {
    std::uint64_t version;
    Word refuted;
    Gap gap;
    std::array<Address, locks_in_a_lockset> locks;
    bool has_weak_order;
    bool hopes_for_no_locks;
    std::array<std::uintptr_t, 32> place_of_long_history; // up to a 0
    WordUsage stack_word;
    ValueGraph values;
    Footprints footprints;
    alignas(64) std::array<WordUsage, first_site_word + site_words + widest_class> words;
    std::array<Word, site_words> shared_sites;
    std::array<TypeUsage, first_site_word + site_words + widest_class> types;
  };

  static constexpr Word bit_of(Assumption assumption) {
    return Word{1} << static_cast<unsigned>(assumption);
  }
  void invalidate() { std::atomic_ref(known_->version).fetch_add(1); }

  bool gives_up_unused(WordUsage& usage);
  void add_type(TypeUsage& usage, Word ones, Word zeros);
  void add_habits(WordUsage& usage, Word bytes, Word wanted);
  void give_up_newest_only(bool inverts_seq_cst);

  support::Region region_;
  Known* known_;
  MemoryRules rules_;
};

} // namespace ctlpool::engine::cached
