#include "engine/cached/abi/memory_abi.hpp"

#include <cstdlib>
#include <cstring>

#include "engine/cached/machine/machine.hpp"
#include "engine/cached/memory/misuse.hpp"
#include "support/printed_strings.hpp"

namespace ctlpool::engine::cached {
namespace {

/// What a peek allocates is no part of any state.
void* allocate_outside(std::size_t size, std::size_t alignment) {
  return std::aligned_alloc(alignment, (size / alignment + 1) * alignment);
}

} // namespace

extern "C" {

void* ctlpool_begin_local(std::size_t size, std::size_t alignment, std::uint32_t site,
                          bool is_confined) noexcept {
  if (Machine::is_peeking()) return allocate_outside(size, alignment);
  Memory& memory = Machine::active().memory;
  Block& block = memory.locals.begin({size, alignment, site, is_confined},
                                     address_of(__builtin_frame_address(0)));
  memory.shadows.start_undefined(block);
  return at(block.start);
}
void* ctlpool_begin_coroutine_local(std::size_t size, std::size_t alignment) noexcept {
  Memory& memory = Machine::active().memory;
  Block& block = memory.locals.begin_in_coroutine(size, alignment);
  memory.shadows.start_undefined(block);
  return at(block.start);
}
void ctlpool_end_local(void* block) noexcept {
  Memory& memory = Machine::active().memory;
  if (in_heap(address_of(block))) memory.locals.end(*memory.heap.find(address_of(block)));
  else std::free(block);
}
void ctlpool_end_unwound_locals() noexcept {
  if (Machine::is_peeking()) return;
  Machine::active().memory.unseen_writes.settle(); // of a call that has thrown
  Machine::active().memory.locals.end_deeper_than(address_of(__builtin_frame_address(0)));
}
void ctlpool_check_arithmetic(const void* base, const void* derived) noexcept {
  Machine& machine = Machine::active();
  require_near(machine.execution, machine.memory.heap, machine.memory.accesses.constants,
               address_of(base), address_of(derived));
}
void ctlpool_add_constants(const void* base, const void* extents, std::size_t count) noexcept {
  Machine::active().memory.accesses.constants = {
      address_of(base), {static_cast<const Constants::Extent*>(extents), count}};
}
void ctlpool_end_shared_object(const void* object) noexcept {
  Machine::active().memory.allocator.end_shared_object(address_of(object));
}
void ctlpool_widen_gaps(std::size_t least) noexcept {
  Machine::active().memory.heap.widen_gaps(least);
}
void ctlpool_note_number(std::uint64_t number) noexcept {
  Machine::active().memory.heap.note_number(number);
}

void ctlpool_check_member(const void* address, std::size_t size, Member member,
                          const MemberNote* notes) noexcept {
  Machine::active().memory.members.check(address_of(address), size, member, notes);
}
void ctlpool_check_member_bytes(const void* address, std::size_t size, Member member,
                                const MemberNote* notes) noexcept {
  Machine::active().memory.members.check_run(address_of(address), size, member, notes);
}
void ctlpool_check_member_text(const char* text, std::size_t precision, Member member,
                               const MemberNote* notes) noexcept {
  if (member.extent != 0)
    ctlpool_check_member(text, support::bytes_printed_from(text, precision), member, notes);
}
std::uint64_t ctlpool_stretch_member(Member member, std::size_t padding) noexcept {
  return Machine::active().memory.members.stretch(member, padding);
}
void ctlpool_pass_member(const void* function, unsigned slot, Member member) noexcept {
  Machine::active().memory.members.pass(address_of(function), slot, member);
}
Member ctlpool_take_member(const void* function, unsigned slot) noexcept {
  return Machine::active().memory.members.take(address_of(function), slot);
}
void ctlpool_store_member(const void* place, Member member) noexcept {
  Machine::active().memory.members.store(address_of(place), member);
}
Member ctlpool_load_member(const void* place) noexcept {
  return Machine::active().memory.members.load(address_of(place));
}

bool ctlpool_sched_choose_failure(std::uint32_t handler) noexcept {
  return Machine::active().memory.failure.happens(handler);
}
std::uint32_t ctlpool_locks_held() noexcept { return Machine::active().threads.self().locks_held; }
void ctlpool_sched_ignore_failure(std::uint32_t handler, std::uint32_t locks_before) noexcept {
  if (Machine::active().memory.failure.handler() == handler && ctlpool_locks_held() <= locks_before)
    ctlpool_sched_excuse_stop();
}
void ctlpool_settle_failure(std::uint32_t handler) noexcept {
  AllocationFailure& failure = Machine::active().memory.failure;
  if (failure.handler() == handler) failure.note_handled();
}
void ctlpool_sched_excuse_stop() noexcept {
  Machine& machine = Machine::active();
  if (machine.memory.failure.excuses_stopping()) machine.lifecycle.end_process(false);
}

void ctlpool_set_end_of_elements(const void* start, const void* end_of_capacity,
                                 const void* end) noexcept {
  Machine::active().memory.allocator.set_end_of_elements(
      address_of(start), address_of(end_of_capacity), address_of(end));
}
void* ctlpool_allocate_as(std::size_t size, std::size_t alignment, Storage storage) noexcept {
  if (Machine::is_peeking()) return allocate_outside(size, alignment);
  Memory& memory = Machine::active().memory;
  Block& block = memory.heap[memory.allocator.allocate(size, alignment, storage)];
  if (storage != Storage::of_a_thread) memory.shadows.start_undefined(block);
  return at(block.start);
}
void ctlpool_require_freeable(const void* block, Storage storage) noexcept {
  Machine& machine = Machine::active();
  if (!Machine::is_peeking())
    require_freeable(machine.execution, machine.memory.heap, address_of(block), storage);
}
void ctlpool_require_size(const void* block, std::size_t size) noexcept {
  Machine& machine = Machine::active();
  require_size(machine.execution, machine.memory.heap, address_of(block), size);
}
}
} // namespace ctlpool::engine::cached
