#pragma once

#include <array>
#include <bit>
#include <variant>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/base/operands.hpp"
#include "engine/engine.hpp"

// The operands of each kind of operation. A stopped thread holds those of its next one, and
// words() gives all of them to the state.
namespace ctlpool::engine::cached {

using OperandWords = std::array<Word, 4>;

struct NoOperands {
  [[nodiscard]] static OperandWords words() { return {}; }
};

/// For `spawn` and `start`.
struct NewThread {
  void (*body)(void*);
  void* argument;
  Address group;
  [[nodiscard]] OperandWords words() const {
    return {reinterpret_cast<Word>(body), address_of(argument), group};
  }
};

struct AtomicUse {
  Address atomic;
  Word operand;
  Word expected;
  AtomicAccess access;
  [[nodiscard]] OperandWords words() const {
    return {atomic, operand, expected, std::bit_cast<Word>(access)};
  }
};

/// For `await`, and for the `wait` on a futex.
struct ValueTest {
  Address atomic;
  Word value;
  std::size_t size;
  bool is_timed = false;
  bool is_shared = false; // see Wait
  [[nodiscard]] bool holds() const { return read_bytes(atomic, size) == value; }
  [[nodiscard]] OperandWords words() const {
    return {atomic, value, size, (is_timed ? 1U : 0U) | (is_shared ? 2U : 0U)};
  }
};

struct MutexUse {
  Address mutex;
  bool is_recursive = false;
  [[nodiscard]] OperandWords words() const { return {mutex, is_recursive ? 1U : 0U}; }
};

/// For `wait` and `wake`.
struct Wait {
  Address condition;
  Address mutex = 0; // none for a futex
  Address flag = 0;  // a byte that ends the wait when it is nonzero
  bool is_timed = false;
  bool may_end_spuriously = true;
  bool is_shared =
      false; // Linux keeps the users of a futex with and without FUTEX_PRIVATE_FLAG apart
  bool takes_any_mutex = false;
  [[nodiscard]] OperandWords words() const {
    return {condition, mutex, flag,
            (is_timed ? 1U : 0U) | (may_end_spuriously ? 2U : 0U) | (is_shared ? 4U : 0U) |
                (takes_any_mutex ? 8U : 0U)};
  }
};

struct Notification {
  Address condition;
  bool wakes_all;
  bool is_shared = false; // see Wait
  [[nodiscard]] OperandWords words() const {
    return {condition, wakes_all ? 1U : 0U, is_shared ? 1U : 0U};
  }
};

struct Join {
  Address group = 0; // none: every other thread
  [[nodiscard]] OperandWords words() const { return {group}; }
};

/// What a stopped thread does next.
struct Pending {
  Operation operation{};
  std::variant<NoOperands, NewThread, AtomicUse, ValueTest, MutexUse, Wait, Notification, Join>
      operands{};

  /// The operation says which kind it has.
  template <class Operands> [[nodiscard]] const Operands& as() const {
    return std::get<Operands>(operands);
  }
  [[nodiscard]] OperandWords words() const {
    return std::visit([](const auto& kind) { return kind.words(); }, operands);
  }
};

} // namespace ctlpool::engine::cached
