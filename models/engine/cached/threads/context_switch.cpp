#include "engine/cached/threads/context_switch.hpp"

#include <algorithm>

// A stopped thread is nothing but its stack, callee-saved registers included, so copying the stack
// copies the thread. That rules out ucontext and setjmp, which keep state elsewhere. x86-64 only.
asm(R"(
  .text
  .globl ctlpool_switch_stack
  .type ctlpool_switch_stack, @function
ctlpool_switch_stack:
  push %rbp
  push %rbx
  push %r12
  push %r13
  push %r14
  push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15
  pop %r14
  pop %r13
  pop %r12
  pop %rbx
  pop %rbp
  ret
  .size ctlpool_switch_stack, . - ctlpool_switch_stack
)");

namespace ctlpool::engine::cached {

Address prepare_stack(Address top, void (*entry)()) {
  constexpr std::size_t saved_registers = 6;
  // Above the entry point lies its own return address, 0, at which unwinders and debuggers stop.
  Word* const stack = at(top) - (saved_registers + 2);
  std::fill(stack, at(top), 0);
  stack[saved_registers] = reinterpret_cast<Word>(entry);
  return address_of(stack);
}

} // namespace ctlpool::engine::cached
