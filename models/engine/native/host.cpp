#include "engine/native/host.hpp"

#include <chrono>
#include <random>
#include <string>

#include "engine/native/run.hpp"

namespace ctlpool::engine::native::host {
namespace {

constexpr int most_operations = 200'000; // of one thread

/// A short spin shifts a thread against one on another processor; a sleep lets others get far.
void delay_sometimes() {
  Local& self = local();
  if (self.random() % self.delay_one_in != 0) return;
  const std::chrono::microseconds time(self.random() % 128);
  if (self.random() % 2 == 0) ctlpool::native::pause_for(time / 8);
  else self.run->nap(time);
}

} // namespace

void disturb() {
  Local& self = local();
  if (self.peeking) return;
  if (++self.operations > most_operations) {
    self.run->abandon(
        {.limit = Limit{"the depth limit of " + std::to_string(most_operations) + " operations"}});
  }
  if (self.undisturbed > 0) return;
  self.run->checkpoint();
  delay_sometimes();
}

void block(const Wait& wait) { local().run->block(wait); }

void changed(Operation operation) {
  if (!local().peeking) local().run->changed(operation);
}

void Mutex::lock() {
  disturb();
  lock_undisturbed();
}

void Mutex::lock_undisturbed() {
  const Local& self = local();
  if (self.peeking) return;
  if (!recursive_ || holder_ != self.slot) {
    for (int seen = nobody; !holder_.compare_exchange_strong(seen, self.slot); seen = nobody) {
      block_until([this] { return holder_ == nobody; },
                  {.operation = Operation::lock, .holder = &holder_});
    }
  }
  ++depth_;
}

void Mutex::unlock() {
  if (local().peeking || --depth_ > 0) return;
  holder_ = nobody;
  changed(Operation::lock);
}

void Group::start(ThreadBody body) {
  disturb();
  const Section section; // the observer hears of the thread before it hears from it
  Run& run = *local().run;
  run.report(Operation::spawn, static_cast<std::uintptr_t>(run.spawn(body, &members_)));
}

void Group::join_all() {
  disturb();
  block_until([this] { return members_ == 0; }, {.operation = Operation::join});
}

bool Group::contains_current() const { return local().group == &members_; }

// Delays happen outside, where they let other threads pass.
Section::Section() {
  Local& self = local();
  if (!self.peeking && self.undisturbed == 0) delay_sometimes();
  self.run->section().lock_undisturbed();
  ++self.undisturbed;
}

Section::~Section() {
  --local().undisturbed;
  local().run->section().unlock();
}

Undisturbed::Undisturbed() { ++local().undisturbed; }
Undisturbed::~Undisturbed() { --local().undisturbed; }

ThreadBody& self() { return local().body; }
bool wakes_spuriously() { return local().run->take_spurious_wakeup(); }
void await_rest() { block({.operation = Operation::rest}); }

} // namespace ctlpool::engine::native::host
