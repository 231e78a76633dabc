#include "engine/cached/state/side_state.hpp"

#include <cstring>

namespace ctlpool::engine::cached {

Word side_state_of_run(const Machine& machine) {
  return Hasher::of(machine.spurious.share_of_state(), machine.environment.share_of_state(),
                    machine.memory.failure.handler(), machine.observation.note_on_run());
}

Word side_state_of_thread(const Machine& machine, int slot) {
  constexpr Word scatter = 0xd1b54a32d192ed03;
  return machine.observation.note_on_thread(slot) + machine.threads[slot].wake_reasons +
         machine.rounds.share_of_state(slot) * scatter;
}

bool holds_its_note(const Machine& machine, std::size_t subject) {
  return machine.observation.notes().has_outcomes ||
         machine.observation.subjects()[subject]->summary.hash != 0;
}

Word side_state_of_subject(const Machine& machine, std::size_t subject, Word number) {
  const ObserverMemory& memory = machine.observation.notes();
  if (!holds_its_note(machine, subject)) number = 0;
  std::uint32_t note = 0;
  if (!memory.subjects.empty())
    std::memcpy(&note, memory.subjects.data() + subject * sizeof note, sizeof note);
  const bool matters =
      number != 0 || (memory.is_unfinished != nullptr && memory.is_unfinished(note));
  return matters ? Hasher::of(number << 32U | note, 0) : 0;
}

Word side_state_of_unjoined_groups(Machine& machine, const PlaceNames& names) {
  Word groups = 0;
  Word forgotten = 0; // nobody can join those, so one is as good as many
  for (const auto& [group, accesses] : machine.threads.unjoined().all()) {
    const Word name = in_model(group) ? names.of(group) : group;
    if (name != 0) groups += Hasher::of(name);
    else forgotten = 1;
    for (const TrailingAccesses::Access& access : machine.execution.trailing_in(accesses)) {
      if (const Word word = names.of(access.word); word != 0)
        groups += Hasher::term(name, word, access.read, access.written);
    }
  }
  return groups + forgotten;
}

} // namespace ctlpool::engine::cached
