#include "engine/cached/memory/locals.hpp"

namespace ctlpool::engine::cached {

Block& Locals::begin(const Declaration& variable, Address frame) {
  constexpr std::size_t usual_stack_size = std::size_t{8} << 20U;
  if (variable.size > usual_stack_size)
    execution_.fail(FaultKind::crash, "an array of variable length overflows a thread's stack");
  Block& block = allocator_.add_block(variable.size, variable.alignment, BlockKind::collectable);
  block.storage = Storage::local;
  block.usage_class = Assumptions::first_word_of_site(variable.site);
  block.live = frame;
  block.is_confined = variable.is_confined;
  accesses_.note_allocation(block);
  return block;
}

Block& Locals::begin_in_coroutine(std::size_t size, std::size_t alignment) {
  Block& block = allocator_.add_block(size, alignment, BlockKind::collectable);
  block.storage = Storage::of_a_coroutine;
  accesses_.note_allocation(block);
  return block;
}

void Locals::end(Block& block) {
  if (accesses_.needs_no_race_check(block))
    execution_.note_access(block.start, block.size, Doing::leaves_scope);
  else accesses_.check_free(block);
  heap_.free(block);
  heap_.take_back_confined_blocks();
}

void Locals::end_deeper_than(Address frame) {
  for (Block& block : heap_.live_blocks_from_the_newest()) {
    if (block.storage != Storage::local || !in_stack_of(threads_.current(), block.live)) continue;
    if (block.live >= frame) return;
    end(block);
  }
}

} // namespace ctlpool::engine::cached
