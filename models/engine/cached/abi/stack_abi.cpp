#include "engine/cached/abi/stack_abi.hpp"

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
extern "C" {

void ctlpool_limit_stack(std::uint32_t size) noexcept {
  Machine::active().threads.self().stack_limit = size;
}

void ctlpool_check_stack() noexcept {
  Machine& machine = Machine::active();
  const int thread = machine.threads.current();
  const std::size_t limit = machine.threads[thread].stack_limit;
  if (limit == 0) return;
  std::size_t variables = 0;
  for (const Block& block : machine.memory.heap.blocks()) {
    if (block.storage == Storage::local && in_stack_of(thread, block.live)) variables += block.size;
  }
  if (variables > limit)
    machine.execution.fail(FaultKind::crash,
                           "a thread's variables overflow the stack that it has asked for");
  if (variables + (stack_top(thread) - address_of(__builtin_frame_address(0))) > limit / 2)
    machine.assumptions.note_gap({"a thread that may fill the stack that it has asked for; give "
                                  "pthread_attr_setstacksize a larger size",
                                  ""});
}
}
} // namespace ctlpool::engine::cached
