#include <stdexcept>
#include <unordered_map>

#include "engine/cached/branching.hpp"
#include "engine/cached/fingerprint.hpp"
#include "engine/cached/search.hpp"

namespace ctlpool::engine::cached {
namespace {

class PathCounter {
public:
  PathCounter(Machine& machine, Identity identity) : machine_(machine), fingerprinter_(machine) {
    machine_.reset({.keeps_history = identity == Identity::with_history,
                    .keeps_addresses = identity == Identity::by_address});
  }

  PathCount count() { return {.paths = paths_from_here(), .states = known_.size()}; }

private:
  std::uint64_t paths_from_here() { // NOLINT(misc-no-recursion): as deep as one schedule is long
    if (machine_.alive().empty()) return 1;
    const Word fingerprint = fingerprinter_.take();
    if (const auto [entry, is_new] = known_.try_emplace(fingerprint); !is_new) {
      if (!entry->second) throw std::runtime_error("paths cannot be counted through a cycle");
      return *entry->second;
    }
    std::uint64_t paths = 0;
    Branching branching(machine_.mark(), machine_.runnable());
    while (!machine_.halted() && branching.advance()) {
      if (branching.take(machine_)) paths += paths_from_here();
    }
    if (machine_.halted()) throw std::runtime_error("paths cannot be counted past a fault");
    known_[fingerprint] = paths;
    return paths;
  }

  Machine& machine_;
  Fingerprinter fingerprinter_;
  std::unordered_map<Word, std::optional<std::uint64_t>> known_;
};

} // namespace

PathCount count_paths(const Program& program, Observer& observer, Identity identity) {
  Facts facts(Sharing::this_process);
  facts.learn(Habit::needs_many_threads);
  PathCount count;
  with_machine(program, observer, facts, [&](Machine& machine) {
    const auto count_until_nothing_is_learned = [&](Identity how) {
      for (std::uint64_t version = 0; std::exchange(version, facts.version()) != facts.version();)
        count = PathCounter(machine, how).count();
    };
    count_until_nothing_is_learned(Identity::renamed);
    count_until_nothing_is_learned(identity);
  });
  return count;
}

} // namespace ctlpool::engine::cached
