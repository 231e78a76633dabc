#pragma once

#include <vector>

#include "engine/cached/state/race_history.hpp"
#include "engine/cached/state/views.hpp"

namespace ctlpool::engine::cached {

/// The part of a state that says who knows of what, for a program whose threads may learn of each
/// other without being ordered. It is free of the clocks' times. A holder is whatever has a clock:
/// a thread, its fences, a lock, or a store that can still be read.
class Knowledge {
public:
  explicit Knowledge(Machine& machine)
      : machine_(machine), races_(machine.memory), views_(machine, open_, stores_) {}

  /// Finds the stores that can still be read.
  void restart();
  /// Calls `visit` on the values of those, as far as the walk has reached their atomics.
  template <class Visit> void for_each_old_value(const PlaceNames& names, Visit visit) {
    name_histories(names);
    for (const OpenHistory& open : open_) {
      if (open.name == 0) continue;
      const Store* store = open.has_summary ? open.history->oldest : stores_[open.first];
      for (; store != open.history->newest; store = store->newer) visit(store->value);
    }
  }
  Word hash(const PlaceNames& names);

private:
  struct Holder {
    Word name;     // 0 if it counts as another
    Word accesses; // that could still race, and that it knows of
    std::uint32_t first_limit;
    std::uint32_t end_limit;
  };

  void name_histories(const PlaceNames& names);
  void add_holder(Word name, const VectorClock& clock, int owner = -1,
                  const History* history = nullptr, const Store* store = nullptr);
  void add_threads(const PlaceNames& names);
  void add_objects(const PlaceNames& names);
  void add_stores(std::uint32_t index);
  [[nodiscard]] bool are_alike(const Holder& older, const Holder& newer, std::uint32_t first,
                               std::uint32_t last) const;
  [[nodiscard]] Word hash_of(const OpenHistory& open, const PlaceNames& names) const;
  [[nodiscard]] static Word hash_of_summary(const OpenHistory& open, const Store& window,
                                            const PlaceNames& names);

  Machine& machine_;
  std::vector<OpenHistory> open_;
  std::vector<const Store*> stores_;
  std::vector<std::uint32_t> ranks_; // of those in their histories; like stores share one
  RaceHistory races_;
  Views views_;
  std::vector<Holder> holders_;
  std::array<VectorClock, max_threads> outlooks_{};
  VectorClock known_to_all_{};
};

} // namespace ctlpool::engine::cached
