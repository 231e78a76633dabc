#pragma once

#include <array>
#include <functional>
#include <utility>

#include "engine/cached/base/reach.hpp"
#include "engine/cached/base/thread_set.hpp"
#include "engine/cached/base/undo_log.hpp"
#include "engine/cached/threads/thread.hpp"
#include "engine/cached/threads/unjoined_groups.hpp"

namespace ctlpool::engine::cached {

/// The model's threads, each with a stack of its own, and the switches between them and the engine.
class Threads {
public:
  Threads(UndoLog& undo, Reach& reach);

  [[nodiscard]] Reach& reach() const { return reach_; }

  /// A step that asks may go on to look at any part of any thread. For less, there are waiting(),
  /// members_of() and is_only().
  [[nodiscard]] ThreadSet alive() const {
    reach_.stray();
    return census_.alive;
  }
  /// For a step that looks only at what they wait for, and why they were woken.
  [[nodiscard]] ThreadSet waiting() const;
  [[nodiscard]] bool is_only(int slot) const { return census_.alive == ThreadSet::only(slot); }
  [[nodiscard]] bool have_all_ended() const { return census_.alive.empty(); }
  /// The slots that a new thread must not take.
  [[nodiscard]] ThreadSet taken() const;
  [[nodiscard]] int current() const { return current_; }
  [[nodiscard]] const Thread& operator[](int slot) const { return table_[slot]; }
  /// The running thread, which has been saved already.
  [[nodiscard]] Thread& self() { return table_[current_]; }
  /// Another thread, to be changed.
  [[nodiscard]] Thread& edit(int slot) {
    undo_.save(table_[slot]);
    return table_[slot];
  }
  [[nodiscard]] Node& node_of(int slot) { return table_[slot].node; }
  [[nodiscard]] bool has_node(const Node& node) const {
    return address_of(&node) - address_of(&table_) < sizeof table_;
  }
  [[nodiscard]] Word& own_contents_of(int slot) { return table_[slot].own_contents; }
  [[nodiscard]] ThreadSet members_of(Address group) const;

  [[nodiscard]] UnjoinedGroups& unjoined() { return unjoined_; }
  /// Whether no other thread is left, nor anything that one did which the running one might miss.
  [[nodiscard]] bool is_alone() const { return is_only(current_) && unjoined_.all().empty(); }

  /// Its first turn calls `entry`, which must not return.
  void create(int slot, void (*entry)(), const NewThread& start);
  void end_current();
  void end_all();

  /// Runs the thread until it suspends or leaves.
  void resume(int slot);
  /// These two are called by the running thread. One that leaves cannot be resumed.
  void suspend();
  [[noreturn]] void leave();

  /// Comes before the running thread writes to another's stack.
  void before_write_to_stack(Address address, std::size_t size);
  /// The threads that have changed since the last call.
  ThreadSet take_changed() { return std::exchange(changed_, {}); }

  /// Every word that a thread can still use. It is called by the running one, or by the engine.
  void for_each_word(const std::function<void(Word)>& visit);

private:
  struct alignas(word_size) Census {
    ThreadSet alive;
    ThreadSet retired; // their threads ended with a lock held, and a mutex knows its owner by slot
    int last_to_end = 0;
  };

  UndoLog& undo_;
  Reach& reach_;
  Census census_;
  UnjoinedGroups unjoined_{undo_};
  int current_ = 0;
  ThreadSet changed_;
  Address engine_stack_ = 0;
  std::array<Thread, max_threads> table_{};
};

} // namespace ctlpool::engine::cached
