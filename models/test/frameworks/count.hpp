// Each file here has tests of one framework. "// row NAME | OUTCOME | TEXT" is a row that the
// report must have, and it must have no other. An @ in the text stands for that file and line.
#pragma once

#include <atomic>
#include <stdexcept>
#include <thread>

template <class Work> void in_two_threads(Work work) {
  std::thread other(work);
  work();
  other.join();
}

/// 2, but for a lost update.
inline int count(bool is_safe) {
  std::atomic<int> sum{0};
  in_two_threads([&] { is_safe ? ++sum : sum = sum + 1; });
  return sum;
}

inline void fail_to_work() { throw std::runtime_error("out of order"); }
