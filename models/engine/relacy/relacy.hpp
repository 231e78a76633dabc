#pragma once

// The one way to include Relacy. Its own relacy.hpp turns `new`, `delete`, `assert` and more into
// macros, so this takes the parts one by one, in the only order in which they compile.

#include <cstddef>
#include <new>

#include <sys/mman.h>
#include <ucontext.h>

#include <relacy/base.hpp>

namespace ctlpool::engine::relacy {

inline constexpr int slot_count = 16; // of threads; Relacy's work for each operation grows with it

// Relacy's own stacks are 64 KiB, have no guard, and are never freed. These are large enough that
// endless recursion in the executor meets the limit on operations first.
inline constexpr std::size_t fiber_stack_bytes = std::size_t{16} << 20U;
inline constexpr std::size_t fiber_guard_bytes = std::size_t{64} << 10U;

inline void create_guarded_fiber(fiber_t& fiber, void (*body)(void*), void* argument) {
  void* const stack = mmap(nullptr, fiber_stack_bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (stack == MAP_FAILED || mprotect(stack, fiber_guard_bytes, PROT_NONE) != 0)
    throw std::bad_alloc();
  getcontext(&fiber.fib);
  fiber.fib.uc_stack.ss_sp = stack;
  fiber.fib.uc_stack.ss_size = fiber_stack_bytes;
  fiber.fib.uc_link = nullptr;
  ucontext_t creator;
  fiber_ctx_t start{body, argument, &fiber.jmp, &creator};
  makecontext(&fiber.fib, reinterpret_cast<void (*)()>(fiber_start_fnc), 1, &start);
  swapcontext(&creator, &fiber.fib);
}

inline void delete_guarded_fiber(fiber_t& fiber) {
  munmap(fiber.fib.uc_stack.ss_sp, fiber_stack_bytes);
}

} // namespace ctlpool::engine::relacy

// clang-format off
// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#include <relacy/thread_local_ctx.hpp>
#include <relacy/context_base.hpp>

#define create_fiber ::ctlpool::engine::relacy::create_guarded_fiber
#define delete_fiber ::ctlpool::engine::relacy::delete_guarded_fiber

// context.hpp ends with systemwide_fence(), the brace that closes its namespace, and replacements
// for the global operator new and delete. Opening a class and a function at that name spends the
// brace on the function, and leaves the operators as members of a class that nobody uses.
#define systemwide_fence(parameter) \
  end_of_context() {} struct unused_allocator { static void systemwide_fence(parameter) {
#define CTLPOOL_CLOSE_CLASS_AND_NAMESPACE }; }
#include <relacy/context.hpp>
CTLPOOL_CLOSE_CLASS_AND_NAMESPACE

#undef CTLPOOL_CLOSE_CLASS_AND_NAMESPACE
#undef systemwide_fence
#undef delete_fiber
#undef create_fiber

#include <relacy/context_base_impl.hpp>
#include <relacy/atomic.hpp>
#include <relacy/var.hpp>
#include <relacy/sync_var.hpp>
#include <relacy/stdlib/mutex.hpp>
#include <relacy/stdlib/condition_variable.hpp>
#include <relacy/stdlib/event.hpp>
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
// clang-format on

#undef $ // Relacy's short form of RL_INFO

namespace ctlpool::engine::relacy {

inline rl::thread_info_base& running_thread() { return *rl::ctx().threadx_; }

} // namespace ctlpool::engine::relacy
