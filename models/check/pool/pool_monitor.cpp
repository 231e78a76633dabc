// The watch over a pool, its threads and its settings; and core-within-max.

#include "check/pool/pool_monitor.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "check/pool/pool_observer.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {
namespace {

constexpr std::int64_t most_slack = 255;

std::uint8_t as_slack(std::int64_t difference) {
  return static_cast<std::uint8_t>(std::clamp<std::int64_t>(difference, 0, most_slack));
}

} // namespace

PoolMonitor* PoolMonitor::at(const void* address) {
  for (PoolMonitor& pool : PoolObserver::active().pools()) {
    if (pool.holds(address)) return &pool;
  }
  return nullptr;
}

PoolMonitor* PoolMonitor::of_queue(const void* queue) {
  PoolObserver& observer = PoolObserver::active();
  if (observer.is_looking_) return nullptr;
  for (PoolMonitor& pool : observer.pools()) {
    if (pool.notes_.facts.queue == queue) return &pool;
  }
  return nullptr;
}

bool PoolMonitor::holds(const void* address) const {
  const auto start = reinterpret_cast<std::uintptr_t>(notes_.facts.pool);
  return reinterpret_cast<std::uintptr_t>(address) - start < notes_.facts.size;
}

PoolThreadNote& PoolMonitor::self() { return notes_.threads[observer_.control_->current_thread()]; }

void PoolMonitor::ctl_made(const void* address) {
  PoolObserver& observer = PoolObserver::active();
  const auto name = [&] { observer.tracer_.name_ctl(address); };
  if (observer.traced_) observer.control_->run_as_host(std::cref(name));
  observer.on_ctl_made(address);
}

// A setting is known as the atomic that its getter loads, wherever a patch may have put that.
void PoolMonitor::watch(const void* pool, std::size_t size, void (*read_settings)(void*),
                        void (*look)(void*)) {
  notes_.pool = {.is_watched = true};
  notes_.facts = {.pool = pool, .size = size, .look = look};
  observer_.surveyed_ = &notes_.facts;
  observer_.settings_found_ = 0;
  observer_.control_->peek(read_settings, const_cast<void*>(pool));
  observer_.surveyed_ = nullptr;
  notes_.facts.highest_max = setting(Setting::max);
  if (observer_.traced_) notes_.facts.number = observer_.tracer_.newest_pool();
}

void PoolMonitor::watch_queue(const void* queue, bool is_the_librarys) {
  notes_.facts.queue = queue;
  notes_.facts.has_library_queue = is_the_librarys;
}

void PoolMonitor::end_watch() { notes_ = {}; }

PoolView PoolMonitor::look() const {
  PoolView view{.pool = notes_.facts.pool};
  const bool was_looking = std::exchange(observer_.is_looking_, true);
  if (is_watched()) observer_.control_->peek(notes_.facts.look, &view);
  observer_.is_looking_ = was_looking;
  return view;
}

void PoolMonitor::outsider_begins(bool is_bystander) { self() = {.is_bystander = is_bystander}; }

void PoolMonitor::worker_begins() {
  self() = {.is_worker = true, .is_counted = true};
  const auto name = [&] { return fmt::format("worker-{}", ++observer_.workers_named_); };
  observer_.name_own_thread(std::cref(name));
  observer_.on_worker_begin();
}

void PoolMonitor::thread_ends() {
  PoolThreadNote& thread = self();
  observer_.require(!thread.is_counted && thread.reservations == 0, Property::worker_count, [&] {
    return fmt::format("{} ends, but {} is still in the count", observer_.own_name(),
                       thread.is_counted ? "it" : "a worker that it reserved and never started");
  });
  require_replacement();
  thread = {};
  observer_.on_thread_end();
}

void PoolMonitor::offer_ends(bool accepted) { observer_.on_offer(accepted); }

void PoolMonitor::queue_called(QueueCall call, TaskId id) {
  observer_.on_queue_call(notes_.facts.queue, call, id);
}

std::optional<Setting> PoolMonitor::setting_at(const void* address) const {
  const auto& addresses = notes_.facts.setting_addresses;
  const auto* const found = std::ranges::find(addresses, address);
  if (found == addresses.end()) return std::nullopt;
  return static_cast<Setting>(found - addresses.begin());
}

bool PoolMonitor::looks_for_settings() {
  const PoolObserver& observer = PoolObserver::active();
  return observer.surveyed_ != nullptr && observer.settings_found_ < setting_count;
}

void PoolMonitor::setting_found(const void* address, std::int64_t value) {
  PoolObserver& observer = PoolObserver::active();
  observer.surveyed_->setting_addresses.at(observer.settings_found_) = address;
  observer.surveyed_->settings.at(observer.settings_found_++) = value;
}

void PoolMonitor::atomic_stored(const void* address, std::int64_t value) {
  if (const std::optional<Setting> which = setting_at(address)) setting_stored(*which, value);
}

void PoolMonitor::setting_stored(Setting which, std::int64_t value) {
  std::array<Bounds, engine::max_threads> before{};
  std::ranges::transform(notes_.threads, before.begin(),
                         [this](const PoolThreadNote& thread) { return bounds_for(thread); });
  const std::int64_t old_value =
      std::exchange(notes_.facts.settings.at(static_cast<std::size_t>(which)), value);
  if (value == old_value) return;
  follow_setting(which, old_value);
  observer_.on_setting(which, old_value);
  const Bounds now = bounds();
  notes_.facts.highest_max = std::max(notes_.facts.highest_max, now.ceiling);
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    // Only an idle worker can be about to retire, and as a rule only another thread about to add
    // one.
    PoolThreadNote& thread = notes_.threads[slot];
    if (thread.is_idle()) thread.slack.floor = as_slack(now.floor - before.at(slot).floor);
    else if (!thread.is_bystander)
      thread.slack.ceiling = as_slack(before.at(slot).ceiling - now.ceiling);
  }
  // Readers take no lock, so it must hold between the stores of a resize too.
  observer_.require(
      setting(Setting::core) <= setting(Setting::max), Property::core_within_max, [&] {
        return fmt::format("{} leaves a core size of {} above a maximum of {}",
                           observer_.own_name(), setting(Setting::core), setting(Setting::max));
      });
}

PoolMonitor::Bounds PoolMonitor::bounds() const {
  return {setting(Setting::core_may_time_out) != 0 ? 0 : setting(Setting::core),
          setting(Setting::max)};
}

PoolMonitor::Bounds PoolMonitor::bounds_for(const PoolThreadNote& thread) const {
  const auto [floor, ceiling] = bounds();
  return {thread.slack.floor == most_slack ? 0 : floor - thread.slack.floor,
          ceiling + thread.slack.ceiling}; // more threads than that cannot be alive
}

} // namespace ctlpool::check
