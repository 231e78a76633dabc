#pragma once

#include <cstdint>

#include "engine/cached/state/place_names.hpp"

// What a state holds beside its graph of blocks and threads, whether it is hashed whole or in
// parts.
namespace ctlpool::engine::cached {

Word side_state_of_run(const Machine& machine);
/// It holds no pointer, and other threads' steps may change it.
Word side_state_of_thread(const Machine& machine, int slot);
/// A freed block does not if its subject may go on to another, whose choice is in no state.
bool holds_its_note(const Machine& machine, std::size_t subject);
/// `number` is that of the subject's block, or 0 if nothing refers to that.
Word side_state_of_subject(const Machine& machine, std::size_t subject, Word number);
Word side_state_of_unjoined_groups(Machine& machine, const PlaceNames& names);

} // namespace ctlpool::engine::cached
