#include "properties/programs/idioms.hpp"

#include <algorithm>
#include <array>

namespace ctlpool::oracle {
namespace {

using enum Action;

Script operator+(Script left, const Script& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

Script just(Action action, int cell = 0, int value = 0) { return {{action, cell, 0, value}}; }

Script locked(int cell, const Script& body) { return just(lock, cell) + body + just(unlock, cell); }

Script when(int value, Script first, Script second = {}) {
  return {{branch, 0, 0, value, 0, Test::equal, std::move(first), std::move(second)}};
}

Script until(int value, Script first, Script second = {}) {
  return {{loop, 0, 0, value, 0, Test::equal, std::move(first), std::move(second)}};
}

/// These two use the register that a thread seldom reports, so the choice leaves no trace.
Script glance(int cell) { return {{load, cell, 1}}; }
Script when_seen(int value, Script first) {
  return {{branch, 0, 1, value, 0, Test::equal, std::move(first)}};
}

Script with_block(Script body) {
  return {{.action = branch, .test = Test::has_block, .first = std::move(body)}};
}

Script dispose() { return just(Action::free) + just(forget); }

} // namespace

Idioms::Idioms(Dice& dice, Route route) : dice_(dice), cells_(dice.one_in(3) ? 3 : 2) {
  constexpr std::array all{&Idioms::atomics,          &Idioms::decision,
                           &Idioms::decision,         &Idioms::flag,
                           &Idioms::traceless_access, &Idioms::crossed_flags,
                           &Idioms::crossed_flags,    &Idioms::bare_notification,
                           &Idioms::returned_block,   &Idioms::rare_value,
                           &Idioms::counter,          &Idioms::critical_section,
                           &Idioms::attempt,          &Idioms::failed_attempt,
                           &Idioms::spin_lock,        &Idioms::condition,
                           &Idioms::condition,        &Idioms::late_waiter,
                           &Idioms::handed_block,     &Idioms::chosen_block,
                           &Idioms::blinking_flag,    &Idioms::traceless_access,
                           &Idioms::shelved_block,    &Idioms::shelved_block,
                           &Idioms::common_block,     &Idioms::child};
  for (int left = 2 + dice.below(3); left > 0; --left) kinds_.push_back(dice.one_of(all));
  constexpr std::array for_users{&Idioms::visit, &Idioms::late_look, &Idioms::brief_child};
  if (route == Route::user && !dice.one_in(4)) kinds_.push_back(dice.one_of(for_users));
}

bool Idioms::needs_notifications() const {
  return std::ranges::any_of(kinds_, [](auto kind) {
    return kind == &Idioms::late_waiter || kind == &Idioms::bare_notification;
  });
}

Idiom Idioms::any() { return (this->*dice_.one_of(kinds_))(); }

Statement Idioms::test(Action action, int reg, Script first, Script second) {
  const auto kind = static_cast<Test>(dice_.below(3));
  const int bound = value() + (kind == Test::less ? 1 : 0);
  return {action, 0, reg, bound, 0, kind, std::move(first), std::move(second)};
}

Statement Idioms::access_to(int cell) {
  constexpr std::array actions{read, read, write, write, write_sum, count};
  const Action action = dice_.one_of(actions);
  return {action, cell, reg(), action == count ? 1 : value()};
}

Statement Idioms::atomic_on(int cell) {
  constexpr std::array actions{load, load, store, store, exchange, fetch_add, compare_exchange};
  const Action action = dice_.one_of(actions);
  return {action, cell, reg(), action == fetch_add ? 1 : value(), value()};
}

Script Idioms::access() {
  switch (dice_.below(8)) {
  case 0: return {test(check, reg())};
  case 1: return {{report, 0, reg()}};
  case 2: return {test(branch, reg(), {access_to(cell())})};
  case 3: return with_block({access_to(own_block)});
  case 4: return {{read, cell()}, test(check, 0)};
  default: return {access_to(cell())};
  }
}

/// What a thread does while it has the cell to itself.
Script Idioms::body(int cell) {
  switch (dice_.below(6)) {
  case 0: return {atomic_on(this->cell())};
  case 1: return just(read, cell) + just(write_sum, cell, 1);
  case 2: return {atomic_on(this->cell()), access_to(cell), atomic_on(this->cell())};
  default: return {access_to(cell)};
  }
}

Script Idioms::use_of_block() {
  switch (dice_.below(5)) {
  case 0: return {atomic_on(own_block)};
  case 1: return locked(own_block, {access_to(own_block)});
  case 2: return just(read, own_block);
  default: return {access_to(own_block)};
  }
}

Idiom Idioms::atomics() {
  const int where = cell();
  return {{atomic_on(where)}, {atomic_on(where)}};
}

Idiom Idioms::decision() {
  const int where = cell();
  const Statement look = dice_.one_in(3) ? atomic_on(where) : Statement{load, where};
  const auto arm = [&] { return dice_.one_in(2) ? Script{atomic_on(cell())} : access(); };
  Script first = arm();
  Script second = dice_.one_in(3) ? arm() : Script{};
  const Script between = dice_.one_in(3) ? Script{atomic_on(cell())} : Script{};
  return {Script{look} + between + Script{test(branch, look.reg, first, second)},
          just(store, where, 1 + dice_.below(2))};
}

/// One thread raises a flag after an access, and the other waits or looks for it before its own.
Idiom Idioms::flag() {
  const int where = cell();
  const int data = cell();
  const int raised = 1 + dice_.below(2);
  const Script use{access_to(data)};
  const bool is_locked = dice_.one_in(4);
  const Script look = is_locked ? locked(where, just(read, where)) : just(load, where);
  const Script raise =
      is_locked ? locked(where, just(write, where, raised)) : just(store, where, raised);
  return {Script{access_to(data)} + raise,
          dice_.one_in(2) ? until(raised, look) + use : look + when(raised, use)};
}

/// An access on one branch, whose result is dropped. Both branches then lead to the same state.
Idiom Idioms::traceless_access() {
  const int signal = cell();
  const int answer = (signal + 1) % cells_;
  const int data = cell();
  const Script use = when_seen(dice_.below(2), {{read, data, 1}});
  const Script reply = just(store, answer, 1);
  const Script await = until(1, just(load, answer));
  const Script between = dice_.one_in(2) ? Script{atomic_on(signal)} : Script{};
  return {glance(signal) + (dice_.one_in(2) ? use + reply : reply + use),
          just(store, signal, 1) + await + between + just(write, data, value())};
}

/// Dekker's: each raises its flag and looks at the other's. Their locks exclude nobody.
Idiom Idioms::crossed_flags() {
  const int data = cell();
  const auto side = [&](int own, const Statement& access) {
    const Script use = dice_.one_in(6) ? Script{access} : locked(own, {access});
    const Script raise = just(store, own, 1);
    const Script look = glance(1 - own);
    return (dice_.one_in(2) ? raise + look : look + raise) + when_seen(dice_.below(2), use);
  };
  return {side(0, {read, data, 1}), side(1, {write, data})};
}

/// A value that an atomic takes on few schedules is the only one that the reader cares for.
Idiom Idioms::rare_value() {
  const int where = cell();
  const int other = (where + 1) % cells_;
  return {just(store, other, 1) + glance(where) + when_seen(3, just(fetch_add, other, 1)),
          just(store, where, 1) + glance(other) + when_seen(dice_.below(2), just(store, where, 3))};
}

Idiom Idioms::counter() {
  const int where = cell();
  const Script add =
      dice_.one_in(2) ? just(count_atomically, where, 1) : locked(where, just(count, where, 1));
  return {add, dice_.one_in(2) ? add : Script{test(branch, 0, add)}};
}

Idiom Idioms::critical_section() {
  const int where = cell();
  const auto section = [&] {
    const int inner = (where + 1) % cells_;
    return locked(where, dice_.one_in(5) ? locked(inner, body(inner)) : body(where));
  };
  return {section(), section()};
}

Idiom Idioms::attempt() {
  const int where = cell();
  const Script success = body(where) + just(unlock, where);
  const Script failure = dice_.one_in(2) ? access() : Script{};
  const Script tries = just(try_lock, where);
  return {dice_.one_in(4) ? until(1, tries) + success : tries + when(1, success, failure),
          locked(where, body(where))};
}

/// A try that fails shows that the holder is past its access, and does not order the two.
Idiom Idioms::failed_attempt() {
  const int data = cell();
  const int tried = (data + 1) % cells_;
  const Script use{access_to(data)};
  const Script failure = dice_.one_in(2) ? locked(data, use) : use;
  return {locked(data, {access_to(data)}) + locked(tried, {}),
          locked(data, {}) + just(try_lock, tried) + when(1, just(unlock, tried), failure)};
}

Idiom Idioms::spin_lock() {
  const int where = cell();
  const auto section = [&] {
    const Script take = until(0, just(dice_.one_in(2) ? exchange : compare_exchange, where, 1));
    return take + Script{access_to(where)} + just(store, where, 0);
  };
  return {section(), section()};
}

Idiom Idioms::condition() {
  const int where = cell();
  const bool is_atomic = dice_.one_in(3);
  const Script look = just(is_atomic ? load : read, where);
  const Script raise = just(is_atomic ? store : write, where, 1);
  const Script notify = just(dice_.one_in(2) ? notify_one : notify_all, where);
  const Script sleep = just(dice_.one_in(3) ? timed_wait : wait, where);
  const Script waiter = dice_.one_in(3) ? look + when(0, sleep) : until(1, look, sleep);
  const std::array notifiers{locked(where, raise + notify), locked(where, raise) + notify,
                             is_atomic ? raise + notify : locked(where, notify + raise)};
  if (!dice_.one_in(3)) return {locked(where, waiter), dice_.one_of(notifiers)};
  // While the notifier polls for an answer, a lost wake-up is no deadlock.
  const int answer = (where + 1) % cells_;
  return {locked(where, waiter) + just(store, answer, 2),
          dice_.one_of(notifiers) + until(2, just(load, answer))};
}

/// Only a wait that starts between a store and the notification after it can be notified.
Idiom Idioms::late_waiter() {
  const int where = cell();
  const Script sleep = just(timed_wait, where) + when(0, just(count_atomically, where, 1));
  return {locked(where, glance(where) + when_seen(1, sleep)) + just(load, where),
          just(store, where, 1) + just(dice_.one_in(2) ? notify_one : notify_all, where)};
}

/// The notifier makes sure that the other waits, which then trusts the notification alone.
Idiom Idioms::bare_notification() {
  const int where = cell();
  const int data = (where + 1) % cells_;
  const Script use = when_seen(dice_.below(2), {{read, data, 1}});
  const Script notify = just(notify_one, where);
  return {locked(where, just(store, where, 1) + just(wait, where)) + just(write, data, value()),
          glance(where) + until(1, just(load, where)) + locked(where, {}) + use +
              just(exchange, data, 1) + (dice_.one_in(3) ? locked(where, notify) : notify)};
}

/// A flag goes up and down until the waiter has seen it. With no notification, only luck ends that.
Idiom Idioms::blinking_flag() {
  const int where = cell();
  const int answer = (where + 1) % cells_;
  const Script look = just(load, answer) + just(load, where);
  const Script notify = dice_.one_in(2) ? just(notify_one, where) : Script{};
  const Script blink = just(store, where, 1) + notify + just(store, where, 0);
  return {locked(where, until(1, look, just(wait, where))) + just(store, answer, 2),
          until(2, blink + just(load, answer))};
}

Idiom Idioms::handed_block() {
  const int where = cell();
  const Script give = just(allocate) + use_of_block() + just(exchange_link, where) + dispose();
  const Script take = just(take_link, where) + with_block(use_of_block()) + dispose();
  const Script peek = just(load_link, where) + with_block(use_of_block()) + just(forget);
  const Script chain =
      just(load_link, where) + with_block(just(load_link, own_block) + with_block(use_of_block()));
  const std::array others{take, take, peek, peek, give, chain};
  return {give, dice_.one_of(others), {}, just(take_link, where) + dispose()};
}

/// For a while, two states differ only in the block that a pointer leads to.
Idiom Idioms::chosen_block() {
  const int where = cell();
  const auto offer = [](int link) {
    return just(allocate) + just(write, own_block, 1 + link) + just(exchange_link, link);
  };
  const auto clear = [](int link) { return just(take_link, link) + dispose(); };
  const Script choose = just(load, where) + when(0, just(load_link, 0), just(load_link, 1));
  const Script use = just(read, own_block) + just(forget);
  return {offer(0) + offer(1) + choose + just(store, cell(), value()) + use,
          just(store, where, 1),
          {},
          clear(0) + clear(1)};
}

Idiom Idioms::shelved_block() {
  const int where = cell();
  const Script swap = locked(where, just(exchange_shelf));
  const Script use = dice_.one_in(2) ? just(write, own_block, 1) : use_of_block();
  const Script show = just(allocate) + just(write_shelf);
  const std::array givers{just(allocate) + use + swap + dispose(),
                          locked(where, show + use) + just(forget),
                          locked(where, show) + use + just(forget)};
  const Script take = just(forget) + swap + with_block(use_of_block()) + dispose();
  const Script peek = locked(where, just(read_shelf) + with_block(use_of_block())) + just(forget);
  return {dice_.one_of(givers),
          dice_.one_in(2) ? take : peek,
          {},
          just(forget) + just(exchange_shelf) + dispose()};
}

/// Two threads start with the block. The last of them frees it, or else the main thread does.
Idiom Idioms::common_block() {
  const auto use = [&] {
    return dice_.one_in(2) ? locked(own_block, {access_to(own_block)}) : use_of_block();
  };
  if (dice_.one_in(2)) return {use(), use(), just(allocate), dispose()};
  const Script leave = just(fetch_add, own_block, 1) + when(1, just(Action::free));
  return {use() + leave, use() + leave, just(allocate)};
}

/// One thread says that it is done with the block, perhaps too soon, and the other frees it.
Idiom Idioms::returned_block() {
  const int where = cell();
  const Script use = when(dice_.below(2), dice_.one_in(2) ? just(load, own_block) : use_of_block());
  const Script done = just(store, where, 2);
  const Script first = dice_.one_in(2) ? just(load, where) : Script{};
  return {first + (dice_.one_in(2) ? use + done : done + use),
          just(exchange, where, 1) + until(2, {}, just(load, where)) + just(Action::free),
          just(allocate)};
}

/// One thread shows that its visit has begun, perhaps too soon, and the other waits for its end.
Idiom Idioms::visit() {
  const int sign = cell();
  const int data = (sign + 1) % cells_;
  const Script show = just(store, sign, 2);
  const auto some = [&] { return Script{dice_.one_in(2) ? atomic_on(data) : access_to(data)}; };
  const Script enter = dice_.one_in(4) ? show + just(begin_visit) : just(begin_visit) + show;
  const Script await = until(2, just(load, sign)) + just(await_visits);
  if (dice_.one_in(2)) return {enter + some() + just(end_visit), await + some()};
  // Only under a contended lock does the end come before the step's one atomic operation.
  return {enter + locked(data, just(end_visit) + just(store, data, 1)),
          await + just(load, data) + locked(data, {})};
}

/// A load that can be taken early leaves no trace, and another thread frees its block.
Idiom Idioms::late_look() {
  const int sign = cell();
  const int answer = (sign + 1) % cells_;
  const Script look = when_seen(dice_.below(2), glance(own_block));
  const Script reply = just(store, answer, 2);
  return {glance(sign) + (dice_.one_in(2) ? look + reply : reply + look),
          just(store, own_block, 1) + just(store, sign, 1) + until(2, just(load, answer)) +
              just(store, sign, 2) + just(Action::free),
          just(allocate)};
}

/// A child ends in its first turn, and only its accesses tell what it was asked to do.
Idiom Idioms::brief_child() {
  constexpr int sign = 0;
  constexpr int order = 1;
  constexpr int data = 2;
  const Statement ask{
      branch, 0, 1, dice_.below(2), 0, Test::equal, just(write, order, 1), just(write, order, 0)};
  const Script obey =
      Script{{read, order, 1}} + when_seen(1, {{read, data, 1}}) + just(write, order, 0);
  const Script meanwhile = just(store, sign, 2) + just(store, sign, 2) + Script{access_to(data)};
  return {glance(sign) + Script{ask, {.action = fork, .first = obey, .second = meanwhile}},
          just(store, sign, 1)};
}

Idiom Idioms::child() {
  const int where = cell();
  const auto work = [&] { return dice_.one_in(2) ? body(where) : locked(where, body(where)); };
  return {{{.action = fork, .first = work(), .second = dice_.one_in(2) ? work() : Script{}}}};
}

} // namespace ctlpool::oracle
