// Nothing can send a signal, so handlers and masks make no difference.

#include <cerrno>
#include <csignal>

#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;

namespace {

/// The first word of a set has the signals. The second says that it stands for a thread's mask,
/// which the checker does not keep: a program may put that back, but not look into it.
enum SetWord : std::uint8_t { signals_word, is_a_mask_word };

bool is_a_signal(int number) { return number >= 1 && number < _NSIG; }
unsigned long bit_of_signal(int number) { return 1UL << static_cast<unsigned>(number - 1); }

} // namespace

extern "C" {

int model_sigaction(int /*signal*/, const struct sigaction* /*action*/, struct sigaction* old) {
  if (old != nullptr) *old = {};
  return 0;
}
sighandler_t model_signal(int /*signal*/, sighandler_t /*handler*/) { return SIG_DFL; }

int model_sigemptyset(sigset_t* set) {
  *set = {};
  return 0;
}
int model_sigfillset(sigset_t* set) {
  *set = {{~0UL}};
  return 0;
}
int model_sigaddset(sigset_t* set, int number) {
  if (!is_a_signal(number)) return fail_with(EINVAL);
  set->__val[signals_word] |= bit_of_signal(number);
  return 0;
}
int model_sigdelset(sigset_t* set, int number) {
  if (!is_a_signal(number)) return fail_with(EINVAL);
  set->__val[signals_word] &= ~bit_of_signal(number);
  return 0;
}
int model_sigismember(const sigset_t* set, int number) {
  if (!is_a_signal(number)) return fail_with(EINVAL);
  if (set->__val[is_a_mask_word] != 0)
    ctlpool_unmodelled("a question about a thread's signal mask, which the checker does not keep");
  return (set->__val[signals_word] & bit_of_signal(number)) != 0 ? 1 : 0;
}

int model_pthread_sigmask(int how, const sigset_t* set, sigset_t* old) {
  if (set != nullptr && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return EINVAL;
  if (set != nullptr) ctlpool_read_defined(set, sizeof set->__val[signals_word]);
  if (old != nullptr) *old = {{0, 1}};
  return 0;
}
int model_sigprocmask(int how, const sigset_t* set, sigset_t* old) {
  const int error = model_pthread_sigmask(how, set, old);
  return error == 0 ? 0 : fail_with(error);
}
}
