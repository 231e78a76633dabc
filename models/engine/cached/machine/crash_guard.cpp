#include "engine/cached/machine/crash_guard.hpp"

#include <csignal>
#include <cstdlib>
#include <exception>
#include <string_view>

#include <ucontext.h>

#include "engine/cached/machine/machine.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {
namespace {

std::terminate_handler outer_terminate = nullptr;

std::string_view describe_signal(int signal, Address address) {
  if (signal == SIGABRT) return "the program calls abort()";
  if (signal == SIGFPE) return "the program divides by zero";
  if (signal == SIGILL || signal == SIGTRAP)
    return "the program reaches code marked as unreachable";
  return address < support::Region::page_size ? "the program follows a null pointer"
                                              : "the program follows an invalid pointer";
}

void on_signal(int signal, siginfo_t* info, void* context) {
  const auto stack_pointer =
      static_cast<Address>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RSP]);
  // Instrumented frames are larger than real ones, so a full stack proves nothing.
  if (signal == SIGSEGV && in_stacks(stack_pointer) &&
      stack_pointer <
          stack_bottom(stack_owner(stack_pointer)) + stack_guard_size + support::Region::page_size)
    Machine::active().execution.reach_limit("the limit of 8 MiB for a thread's stack");
  if (model_code_runs || Machine::is_peeking())
    Machine::active().execution.fail(FaultKind::crash,
                                     describe_signal(signal, address_of(info->si_addr)));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void on_terminate() {
  if (!model_code_runs) outer_terminate();
  Machine::active().execution.fail(FaultKind::crash, std::current_exception()
                                                         ? "an exception is not caught"
                                                         : "the program calls std::terminate()");
}

} // namespace

void guard_against_crashes() {
  if (outer_terminate != nullptr) return;
  outer_terminate = std::set_terminate(on_terminate);

  static const support::Region handler_stack(std::size_t{512} << 10U);
  const stack_t stack{
      .ss_sp = handler_stack.as<void>(), .ss_flags = 0, .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_signal;
  // The handler never returns, so the signal must not stay blocked.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT})
    sigaction(signal, &action, nullptr);
}

} // namespace ctlpool::engine::cached
