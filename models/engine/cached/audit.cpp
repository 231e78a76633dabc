#include "engine/cached/audit.hpp"

#include <stdexcept>
#include <unordered_map>

#include "engine/cached/branching.hpp"
#include "engine/cached/fingerprint.hpp"
#include "engine/cached/stride.hpp"

namespace ctlpool::engine::cached {
namespace {

class Auditor {
public:
  Auditor(Machine& machine, Identity identity)
      : machine_(machine), fingerprinter_(machine), keeps_outcomes_(identity != Identity::renamed) {
    machine_.reset({.unreduced = identity == Identity::unmerged,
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
    hasher.add(fingerprinter_.take());
    if (!keeps_outcomes_) return hasher.value();
    hasher.add(fingerprinter_.subject_order().key);
    for (const std::uint8_t value : so_far) hasher.add(value);
    return hasher.value();
  }

  std::uint64_t count_paths(const Outcome& so_far) {
    if (machine_.alive().empty()) {
      if (keeps_outcomes_) result_.outcomes.insert(so_far);
      return 1;
    }
    const Word state = identify(so_far);
    if (const auto [entry, is_new] = known_.try_emplace(state); !is_new) {
      if (!entry->second) throw std::runtime_error("paths cannot be counted through a cycle");
      return *entry->second;
    }
    std::uint64_t paths = 0;
    Branching branching(machine_.mark(), machine_.runnable());
    while (!machine_.halted() && branching.advance() && branching.take(machine_, stride_)) {
      Outcome next = stride_.recorded().value_or(Outcome{});
      for (std::size_t subject = 0; subject < next.size(); ++subject)
        next[subject] |= so_far[subject];
      paths += count_paths(next);
    }
    if (machine_.halted()) throw std::runtime_error("paths cannot be counted past a fault");
    known_[state] = paths;
    return paths;
  }

  Machine& machine_;
  Stride stride_{machine_};
  Fingerprinter fingerprinter_;
  bool keeps_outcomes_;
  std::unordered_map<Word, std::optional<std::uint64_t>> known_;
  Audit result_;
};

} // namespace

Audit audit(const Program& program, Observer& observer, Identity identity) {
  Facts facts(support::Sharing::this_process);
  Audit result;
  with_machine(program, observer, facts, [&](Machine& machine) {
    for (const Identity how : {Identity::renamed, identity}) {
      std::uint64_t version = 0;
      do {
        version = facts.version();
        result = Auditor(machine, how).run();
      } while (facts.version() != version);
    }
  });
  return result;
}

} // namespace ctlpool::engine::cached
