#include "engine/cached/stepping/watcher.hpp"

#include <span>

#include "engine/notes.hpp"

namespace ctlpool::engine::cached {

void Watcher::claim(const Split& split, int slot) {
  Reach& reach = machine_.reach;
  reach.renew_claims();
  for (Block* block : machine_.memory.heap.fixed_blocks()) reach.claim_fixed(block->node);
  for (Node* node : split.owns[slot].nodes) reach.claim_own(*node);
  for (SharedNumber number = 1; number <= split.shared.size(); ++number)
    reach.claim_shared(*split.shared[number - 1].node, number);

  other_threads_ = split.threads.without(slot);
  mover_ = slot;
  claimed_subjects_ = 0;
  for (const Split::Subjects* subjects : {&split.subjects, &split.owns[slot].subjects}) {
    for (const std::uint8_t subject : std::span(subjects->list).first(subjects->count))
      claimed_subjects_ |= 1U << (subject - 1U);
  }
}

void Watcher::start() {
  note_uses = {};
  machine_.reach.start();
}

/// The one that moves, and those that it has started.
std::uint32_t Watcher::own_threads() const {
  std::uint32_t threads = 1U << mover_;
  for (const int slot : machine_.threads.alive()) {
    if (!other_threads_.has(slot)) threads |= 1U << slot;
  }
  return threads;
}

std::uint32_t Watcher::foreign_subjects() const {
  std::uint32_t subjects = 0;
  const std::span<const Node* const> named = machine_.observation.subjects();
  for (std::size_t subject = 0; subject < named.size(); ++subject) {
    if (!machine_.memory.heap.is_new(reinterpret_cast<const Block&>(*named[subject])))
      subjects |= 1U << subject;
  }
  return subjects & ~claimed_subjects_;
}

Reach::Report Watcher::stop() {
  Reach::Report report = machine_.reach.stop();
  const std::uint32_t others = ~own_threads();
  if ((note_uses.threads & others) != 0) report.glance = Glance::everybody;
  report.has_strayed |= (note_uses.stacks & others) != 0 ||
                        (note_uses.subjects != 0 && (note_uses.subjects & foreign_subjects()) != 0);
  return report;
}

} // namespace ctlpool::engine::cached
