#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/cached/base/large_vector.hpp"
#include "engine/cached/base/transition.hpp"
#include "engine/cached/memo/scope.hpp"

namespace ctlpool::engine::cached {

/// One way in which a step went on the real code.
struct Sighting {
  Parts after; // with no thread if the run has ended
  bool thread_ends;
  RenumberingId renumbering;
  std::optional<Outcome> recorded;
  Transition transition;
  bool was_lucky;
  bool is_excused;
  bool has_stored;
};

using EffectId = std::uint32_t;

/// What steps do to the parts of a state, in a form that fits every state with the step's key.
class Effects {
public:
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  struct alignas(32) Effect {
    void apply_plainly(std::uint32_t mover, Parts& parts) const {
      parts.shared = shared;
      parts.owns[mover] = own;
    }

    Word gain = 0; // what a plain one adds to the sum of the parts' hashes
    PartId shared; // `none` if the run ends
    PartId own;    // `none` if the thread ends
    RenumberingId renumbering;
    std::uint32_t rest;       // `none` if there is no more to it than those three
    bool is_plain = false;    // it changes the shared part and the mover's, and nothing else
    bool stops_mover = false; // its next step is known not to be an early load
    bool is_early;
    bool was_lucky;
    bool is_excused;
    bool records;
    bool may_settle_others; // their next loads: see EarlyLoads
    bool is_certain;        // the step cannot go another way, nor start threads in another order
  };

  explicit Effects(PartTable& table) : table_(table) {}

  [[nodiscard]] std::size_t size() const { return effects_.size(); }
  [[nodiscard]] const Effect& operator[](EffectId id) const { return effects_[id]; }
  void note_stop(EffectId id) { effects_[id].stops_mover = true; }
  void prefetch(EffectId id) const { __builtin_prefetch(effects_.data() + id); }
  /// As it was taken once. In another state its choices may have other numbers.
  [[nodiscard]] Transition transition_of(EffectId id, int thread) const {
    const Effect& effect = effects_[id];
    return {thread, effect.is_certain ? Choices() : choices_.at(id), effect.is_early};
  }

  /// Returns false if the step did something that no effect of that scope can. Subjects from
  /// `named_subjects` on have no block, and are never renamed.
  bool add(const Parts& before, std::uint32_t mover, const Scope& scope, const Sighting& seen,
           std::size_t named_subjects);
  /// Whether the effect gives what was seen.
  bool explains(EffectId id, const Parts& before, std::uint32_t mover, const Sighting& seen);

  void apply(EffectId id, std::uint32_t mover, Parts& parts) {
    const Effect& effect = effects_[id];
    if (effect.rest != none) [[unlikely]]
      return apply_fully(effect, mover, parts);
    if (effect.renumbering != PartTable::same_numbers) {
      for (std::uint32_t position = 0; position < parts.count; ++position) {
        if (position != mover)
          parts.owns[position] = table_.renumbered(parts.owns[position], effect.renumbering);
      }
    }
    effect.apply_plainly(mover, parts);
    table_.order_twins(parts);
  }
  /// Adds what the step records from that state.
  void record(EffectId id, std::uint32_t mover, const Parts& before, Outcome& outcome) const;

private:
  struct Change {
    std::size_t involved; // an index among those
    PartId own;           // `none` if only the face changes
    Word face;
  };

  struct Record {
    bool is_named;
    std::uint8_t subject; // for a named one, an index among those in scope
    std::uint8_t value;
  };

  /// The subjects in scope are those of the shared part, of the mover, of the threads that are
  /// involved with their whole parts, and of the new threads, in that order.
  struct Rest {
    Scope scope;
    std::vector<Change> changes{};
    std::vector<PartId> started{};
    std::vector<Record> records{};
    bool moves_subjects = false;
    SubjectList sources{}; // for each in scope afterwards, its index before
  };

  struct Subjects {
    void append(std::span<const std::uint8_t> more) {
      for (const std::uint8_t subject : more) list[count++] = subject;
    }
    SubjectList list{};
    std::size_t count = 0;
  };

  [[nodiscard]] Subjects subjects_in_scope(const Parts& before, std::uint32_t mover,
                                           const Scope& scope, const Involved& involved) const;
  bool find_changes(Rest& rest, const Parts& before, std::uint32_t mover, const Sighting& seen);
  bool find_records(Rest& rest, const Subjects& in_scope, const Outcome& recorded,
                    std::size_t named_subjects) const;
  void apply_fully(const Effect& effect, std::uint32_t mover, Parts& parts);
  void move_subjects(const Effect& effect, std::uint32_t mover, const Involved& involved,
                     const Parts& before, Parts& after) const;

  PartTable& table_;
  LargeVector<Effect> effects_;
  std::unordered_map<EffectId, Choices> choices_; // of those that are not certain
  LargeVector<Rest> rests_;
};

} // namespace ctlpool::engine::cached
