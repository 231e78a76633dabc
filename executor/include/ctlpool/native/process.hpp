#pragma once

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <stdexcept>

#include "ctlpool/native/shared_objects.hpp"

namespace ctlpool::native {

/// What all pools of a process share, whichever shared objects their code is in.
class Process {
public:
  Process() {
    self = this;
    pthread_atfork(nullptr, nullptr, [] { ++self->forks; });
  }

  static Process& get() { return OnePerProcess<Process>::get(); }

  std::atomic<std::uint64_t> pools_made{0};
  unsigned forks = 0; // among its ancestors; written only while a child has one thread

private:
  static inline Process* self = nullptr;
};

/// The process in which something was made. A forked child has a copy of a pool, but none of its
/// threads, and locks that those threads held stay locked.
class Origin {
public:
  [[nodiscard]] bool is_inherited() const { return forks_ != Process::get().forks; }

  void require_same_process() const {
    if (is_inherited()) refuse();
  }

private:
  [[noreturn]] static void refuse() {
    throw std::logic_error("ctlpool: a forked child cannot use its parent's pool");
  }

  unsigned forks_ = Process::get().forks;
};

} // namespace ctlpool::native
