// Marks each mutex of the C++ library as such, since C++ allows less than POSIX does. The mark is
// Standard::cpp in runtime/mutex.hpp.
#pragma once
#pragma GCC system_header

#include_next <bits/gthr.h>

#undef __GTHREAD_MUTEX_INIT
#undef __GTHREAD_RECURSIVE_MUTEX_INIT
// clang-format off
#define __GTHREAD_MUTEX_INIT {{0, 0, 0, 0, PTHREAD_MUTEX_DEFAULT, 1, 0, {0, 0}}}
#define __GTHREAD_RECURSIVE_MUTEX_INIT {{0, 0, 0, 0, PTHREAD_MUTEX_RECURSIVE, 1, 0, {0, 0}}}
// clang-format on
