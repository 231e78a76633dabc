/* Assertions are what a program is checked against, so NDEBUG does not turn them off. The builder
   already ignores its definitions; this catches one that is spelt so that the builder misses it. */
#pragma GCC system_header
#undef NDEBUG
#include_next <assert.h>
