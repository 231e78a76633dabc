#pragma once

#include <thread>

/// Runs the first function on a new thread, and the second on this one.
template <class First, class Second> void together(First first, Second second) {
  std::thread other(first);
  second();
  other.join();
}

template <class Body> void twice(Body body) { together(body, body); }
