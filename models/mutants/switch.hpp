#pragma once

// A model with switches is compiled with this header. The program that searches it has the answer.

extern "C" bool ctlpool_mutant_is_on(unsigned long mutant, const char* mark) noexcept;

/// `mark` is passed on only so that it stays in the model for as long as the call does.
[[gnu::always_inline]] constexpr bool ctlpool_is_on(unsigned long mutant, const char* mark) {
  return !__builtin_is_constant_evaluated() && ctlpool_mutant_is_on(mutant, mark);
}
