#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "ctlpool/native/parker.hpp"
#include "ctlpool/native/slot_chain.hpp"

namespace ctlpool::native {

/// The threads that wait for a queue's next task, arranged so that a producer can wake one without
/// a lock, and need not while one is awake.
///
/// While none is awake, the newest sleepers are on call. A producer queues its task and then looks
/// for a sleeper on call. A taker that puts some on call then looks for a task. So one of the two
/// sees the other, and calls. The sleeper counts as awake from then on, and the last awake one to
/// leave puts the next on call.
///
/// All but call() is under the takers' lock.
template <class Shim> class IdleTakers {
  template <class T> using Atomic = typename Shim::template Atomic<T>;

public:
  enum class Role : std::uint8_t {
    none,
    awake,       // it is about to look at the queue
    standing_by, // it naps between looks, which is enough while another taker is at work
    asleep,
  };

  struct Taker {
    decltype(Shim::current_parker()) parker = Shim::current_parker();
    Role role = Role::none;
    bool was_called = false;
    Atomic<bool> caller_has_left{false};
    Taker* older = nullptr;
    Taker* newer = nullptr;
  };

  /// Wakes one sleeper, if any is on call.
  void call() {
    for (Place& place : on_call_) {
      Taker* const taker = place.load() != nullptr ? place.exchange(nullptr) : nullptr;
      if (taker == nullptr) continue;
      auto* const asleep = taker->parker.permit();
      taker->caller_has_left.store(true);
      if (asleep != nullptr) asleep->release();
      return;
    }
  }

  /// Returns whether a sleeper is on call now. If so, look for a task, and call() if there is one.
  [[nodiscard]] bool change(Taker& taker, Role role) {
    withdraw();
    if (taker.was_called) { // the caller must be done with the taker before that can end
      taker.caller_has_left.await(true);
      taker.caller_has_left.store(false);
      taker.was_called = false;
    }
    assign(taker, role);
    if (role == Role::asleep && took_last(taker)) last_taker_ = nullptr;
    if (awake_ > 0 || (has_stand_by_ && last_taker_ != nullptr)) return false;
    post();
    return sleepers_.newest() != nullptr;
  }

  void note_take() { last_taker_ = &Shim::current_parker(); }
  [[nodiscard]] bool took_last(const Taker& taker) const { return last_taker_ == &taker.parker; }
  [[nodiscard]] bool needs_stand_by() const { return !has_stand_by_ && last_taker_ != nullptr; }

private:
  /// With several, the next tasks of a burst need not wait until the first one's taker is up.
  static constexpr std::size_t places = 4;

  struct Place : Atomic<Taker*> {
    Place() : Atomic<Taker*>(nullptr) {}
  };

  void post() {
    Taker* taker = sleepers_.newest();
    for (std::size_t place = 0; place < places && taker != nullptr; ++place) {
      on_call_[place].store(posted_[place] = taker);
      taker = taker->older;
    }
  }

  /// Takes the sleepers off call, and so learns which of them have been called.
  void withdraw() {
    for (std::size_t place = 0; place < places; ++place) {
      Taker* const taker = std::exchange(posted_[place], nullptr);
      if (taker == nullptr || on_call_[place].compare_and_set(taker, nullptr)) continue;
      taker->was_called = true;
      assign(*taker, Role::awake);
    }
  }

  void assign(Taker& taker, Role role) {
    const Role before = std::exchange(taker.role, role);
    if (before == Role::awake) --awake_;
    if (before == Role::standing_by) has_stand_by_ = false;
    if (before == Role::asleep) sleepers_.unlink(taker);
    if (role == Role::awake) ++awake_;
    if (role == Role::standing_by) has_stand_by_ = true;
    if (role == Role::asleep) sleepers_.link(taker);
  }

  alignas(apart) std::array<Place, places> on_call_;
  alignas(apart) std::array<Taker*, places> posted_{}; // on_call_, as it was before any call
  WaiterList<Taker> sleepers_;
  int awake_ = 0;
  bool has_stand_by_ = false;
  const void* last_taker_ = nullptr; // its parker, until it sleeps; only ever compared
};

} // namespace ctlpool::native
