#include "engine/cached/search/audit.hpp"

#include <stdexcept>
#include <unordered_map>

#include "engine/cached/search/branching.hpp"
#include "engine/cached/stepping/stepper.hpp"

namespace ctlpool::engine::cached {
namespace {

class Auditor {
public:
  Auditor(Stepper& stepper, Identity identity)
      : stepper_(stepper), keeps_outcomes_(identity != Identity::renamed) {
    stepper_.reset({.unreduced = identity == Identity::unmerged,
                    .keeps_history = identity == Identity::with_history,
                    .keeps_addresses = identity == Identity::by_address});
  }

  Audit run() {
    result_.paths = count_paths({});
    result_.states = known_.size();
    return result_;
  }

private:
  Word identify(const Outcome& so_far) {
    Hasher hasher;
    hasher.add(stepper_.fingerprint());
    if (!keeps_outcomes_) return hasher.value();
    hasher.add(stepper_.subject_order().key());
    for (const std::uint8_t value : so_far) hasher.add(value);
    return hasher.value();
  }

  std::uint64_t count_paths(const Outcome& so_far) {
    if (stepper_.alive().empty()) {
      if (keeps_outcomes_) result_.outcomes.insert(so_far);
      return 1;
    }
    const Word state = identify(so_far);
    if (const auto [entry, is_new] = known_.try_emplace(state); !is_new) {
      if (!entry->second) throw std::runtime_error("paths cannot be counted through a cycle");
      return *entry->second;
    }
    std::uint64_t paths = 0;
    Branching branching(stepper_.mark(), stepper_.runnable());
    while (!stepper_.halted() && branching.next() && branching.advance(stepper_)) {
      Outcome next = stepper_.recorded().value_or(Outcome{});
      for (std::size_t subject = 0; subject < next.size(); ++subject)
        next[subject] |= so_far[subject];
      paths += count_paths(next);
    }
    if (stepper_.halted()) throw std::runtime_error("paths cannot be counted past a fault");
    known_[state] = paths;
    return paths;
  }

  Stepper& stepper_;
  bool keeps_outcomes_;
  std::unordered_map<Word, std::optional<std::uint64_t>> known_;
  Audit result_;
};

} // namespace

Audit audit(Stepper& stepper, Identity identity) { return Auditor(stepper, identity).run(); }

} // namespace ctlpool::engine::cached
