#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/cached/memo/id_table.hpp"
#include "engine/cached/state/split.hpp"

namespace ctlpool::engine::cached {

using PartId = std::uint32_t;
using RenumberingId = std::uint32_t;

/// A state as the numbers of its parts. A thread is known by its position.
struct Parts {
  static constexpr std::uint32_t most_threads = 14;

  PartId shared = 0;
  std::uint32_t count = 0; // of threads; 0 for a state that stays whole
  std::array<PartId, most_threads> owns{};
  SubjectList subjects{}; // those of the shared part, and then those of each thread

  [[nodiscard]] bool is_split() const { return count != 0; }
  bool operator==(const Parts&) const = default;
};

/// The slot of the thread at each position.
struct Lineup {
  /// Those that have ended drop out, and new ones come last. Empty if there are too many.
  [[nodiscard]] std::optional<Lineup> with(ThreadSet alive) const;

  [[nodiscard]] std::span<const std::uint8_t> all() const { return std::span(slots).first(count); }

  std::array<std::uint8_t, Parts::most_threads> slots{};
  std::uint8_t count = 0;
};

/// Numbers the parts that a search meets, and keeps what it must know of each.
class PartTable {
public:
  static constexpr RenumberingId same_numbers = 0;

  struct Shared {
    Word hash;
    std::uint32_t subject_count;
    std::uint32_t node_count;
    Twins twins;
  };

  struct alignas(64) Own {
    Word hash;
    Word look;  // its face and its stance
    Word links; // see bit_of
    TouchFilter trailing;
    Word lock; // names the shared mutex that its next step starts by taking; else 0
    Word face;
    std::uint8_t subject_count;
    bool loads; // next
    bool waits; // on a condition, or by polling
  };

  /// What a search needs to know of a state as a whole. Neither the fingerprint nor the order of
  /// the subjects depends on positions, or on the order in which this process met the parts.
  struct Survey {
    /// Of the state, or of the one after a plain step with that gain.
    [[nodiscard]] Word fingerprint(Word gain = 0) const { return std::max<Word>(hash + gain, 1); }

    Word hash = 0; // the sum of the parts'
    TouchFilter trailing{};
    ThreadSet ranked{};  // the positions whose hashes decide the order of the subjects
    ThreadSet loaders{}; // and those whose next step is a load
  };

  /// Numbers may share a bit.
  static Word bit_of(SharedNumber number) { return Word{1} << number % 64; }

  explicit PartTable(std::size_t most_bytes) : ids_(most_bytes) {}

  Parts parts_of(const Split& split, const Lineup& lineup,
                 const std::function<Outline(int slot)>& outline_of);
  [[nodiscard]] const Shared& shared(PartId id) const { return shareds_[id]; }
  [[nodiscard]] const Own& own(PartId id) const { return owns_[id]; }

  /// Whether one of those could race with an access that another thread's last step has left in the
  /// state.
  [[nodiscard]] bool may_race_with_trailing(const Parts& parts, std::uint32_t mover,
                                            const TouchFilter& filter,
                                            std::span<const Touch> touches) const;

  [[nodiscard]] Survey survey(const Parts& parts) const {
    Survey all{.hash = shared(parts.shared).hash};
    for (std::uint32_t position = 0; position < parts.count; ++position) {
      const Own& part = own(parts.owns[position]);
      all.hash += part.hash;
      all.trailing.add(part.trailing);
      all.ranked.add_if(part.subject_count != 0, static_cast<int>(position));
      all.loaders.add_if(part.loads, static_cast<int>(position));
    }
    if (!all.ranked.has_several()) all.ranked = {};
    return all;
  }
  /// The survey must be of those parts.
  [[nodiscard]] SubjectOrder subject_order(const Parts& parts, const Survey& survey) const {
    return survey.ranked.empty() ? SubjectOrder{parts.subjects}
                                 : sort_subjects(parts, survey.ranked);
  }
  [[nodiscard]] std::span<const std::uint8_t> shared_subjects(const Parts& parts) const {
    return {parts.subjects.data(), shared(parts.shared).subject_count};
  }
  [[nodiscard]] std::span<const std::uint8_t> subjects_at(const Parts& parts,
                                                          std::uint32_t position) const;

  /// From the new number of each shared node, which is 0 for one that is no longer shared.
  RenumberingId renumbering(std::span<const SharedNumber> numbers);
  PartId renumbered(PartId id, RenumberingId renumbering) {
    if ((own(id).links & renumberings_[renumbering].moved) == 0) return id;
    const PartId known = ids_.find(key_of_pair(id, renumbering));
    return known != IdTable::none ? known : relink(id, renumbering);
  }
  PartId with_face(PartId id, Word face);
  /// Numbers them as a split of the state would. So a step's key needs none of their holders.
  void order_twins(Parts& parts) {
    if (shared(parts.shared).twins.count != 0) sort_by_signature(parts);
  }

private:
  /// What is seldom needed, as to make another part from this one.
  struct Recipe {
    Word body;
    std::vector<SharedNumber> links;
    std::size_t outline;
    Word linked_body = 0;
    std::vector<Touch> trailing{};
  };

  struct Renumbering {
    Word moved = 0;
    std::vector<SharedNumber> numbers{};
  };

  template <class Add> std::uint32_t intern(Word key, Add add);
  PartId add_own(Recipe recipe, Word face);
  PartId relink(PartId id, RenumberingId renumbering);
  [[nodiscard]] SubjectOrder sort_subjects(const Parts& parts, ThreadSet ranked) const;
  void sort_by_signature(Parts& parts);

  IdTable ids_;
  std::vector<Shared> shareds_;
  std::vector<Own> owns_;
  std::vector<Recipe> recipes_; // for each of owns_
  std::vector<Outline> outlines_;
  std::vector<Renumbering> renumberings_{1};
  std::vector<SharedNumber> sorted_numbers_;
};

} // namespace ctlpool::engine::cached
