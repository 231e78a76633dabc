#pragma once

#include <atomic>
#include <cstdint>

#include "ctlpool/shim.hpp"
#include "engine/hosted_thread.hpp"

// What a model calls in the program that loaded it. Relacy's headers stay on the other side.
namespace ctlpool::engine::relacy::host {

using Word = std::uint64_t;
using Time = std::int64_t; // nanoseconds on the thread's own clock, which only time-outs advance
inline constexpr Time never = forever.count();

/// Stands for an object that the run owns, so that a use after its end is caught.
class Handle {
public:
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  [[nodiscard]] std::uint32_t index() const { return index_; }

protected:
  Handle();
  ~Handle();

private:
  std::uint32_t index_;
};

class Atomic : public Handle {
public:
  explicit Atomic(Word value);
  [[nodiscard]] Word load(std::memory_order order = std::memory_order_seq_cst) const;
  [[nodiscard]] Word peek() const;
  void store(Word value, std::memory_order order = std::memory_order_seq_cst);
  Word exchange(Word value, std::memory_order order);
  bool compare_and_set(Word expected, Word desired);
  Word update(Word (*next)(Word, int), int operand);
  void await(Word wanted) const;
  /// As await(), but it orders no memory: the pause in a spin loop.
  void pause_until(Word wanted) const;
  void await_and_set(Word expected, Word desired);
};

/// Stands for plain data, which Relacy checks for races.
class Plain : public Handle {
public:
  Plain();
  void write();
};

class Mutex : public Handle {
public:
  explicit Mutex(bool recursive = false);
  void lock();
  void unlock();
};

class Condition : public Handle {
public:
  Wake wait(Mutex& mutex, const Atomic& interrupt_flag, Time deadline);
  void notify_one();
  void notify_all();
};

class Group : public Handle {
public:
  Group();
  ~Group();
  void start(ThreadBody body);
  void join_all();
  [[nodiscard]] bool contains_current() const;
};

ThreadBody& self();
Time now();
TaskId unique_id();
void await_rest();

} // namespace ctlpool::engine::relacy::host
