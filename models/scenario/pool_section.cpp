#include "scenario/pool_section.hpp"

#include <climits>
#include <utility>

namespace ctlpool::scenario {
namespace {

void read_sizes(const Section& section, PoolSettings& pool) {
  const Field& core = section.require("core", "[pool] needs 'core', the core pool size");
  pool.core = core.integer(0, max_pool_size);
  pool.max = max_pool_size; // the scheduled executor's own
  if (pool.queue != QueueKind::delay || section.find("max") != nullptr)
    pool.max = section.require("max", "[pool] needs 'max', the maximum pool size")
                   .integer(1, max_pool_size);
  if (pool.core > pool.max)
    throw support::InputError(core.place,
                              fmt::format("core ({}) is above max ({})", pool.core, pool.max));
}

void read_capacity(const Section& section, PoolSettings& pool) {
  if (const Field* capacity = section.find("capacity")) {
    if (pool.queue == QueueKind::synchronous || pool.queue == QueueKind::delay)
      throw support::InputError(capacity->place,
                                fmt::format("a {} queue has no capacity", name_of(pool.queue)));
    pool.capacity = capacity->integer(1, INT_MAX);
  } else if (pool.queue == QueueKind::array) {
    throw support::InputError(section.find("queue")->place, "an array queue needs a 'capacity'");
  }
}

void read_rejection(const Section& section, PoolSettings& pool) {
  if (const Field* policy = section.find("policy")) {
    pool.policy = policy->keyword<Policy>("policy", policy_names);
    if (pool.queue == QueueKind::delay && pool.policy != Policy::abort &&
        pool.policy != Policy::discard)
      policy->refuse(R"("abort" or "discard" with a delay queue, which is never full)");
  }
  if (const Field* timeout = section.find("block_timeout")) {
    if (pool.policy != Policy::block)
      throw support::InputError(timeout->place, R"('block_timeout' needs policy = "block")");
    pool.block_timeout = timeout->integer(0, max_ticks);
  }
}

void read_timer_policies(const Section& section, PoolSettings& pool) {
  for (const auto& [key, value] : {std::pair{"continue_periodic", &pool.continue_periodic},
                                   {"execute_delayed", &pool.execute_delayed},
                                   {"remove_on_cancel", &pool.remove_on_cancel}}) {
    const Field* const field = section.find(key);
    if (field == nullptr) continue;
    if (pool.queue != QueueKind::delay)
      throw support::InputError(field->place, fmt::format(R"('{}' needs queue = "delay")", key));
    *value = field->boolean();
  }
}

} // namespace

PoolSettings read_pool(const Field& table) {
  const Section section(table, "[pool] key",
                        {"core", "max", "queue", "capacity", "policy", "keep_alive", "core_timeout",
                         "block_timeout", "continue_periodic", "execute_delayed",
                         "remove_on_cancel"});
  PoolSettings pool;
  if (const Field* queue = section.find("queue"))
    pool.queue = queue->keyword<QueueKind>("queue", queue_names);
  read_sizes(section, pool);
  read_capacity(section, pool);
  read_rejection(section, pool);
  read_timer_policies(section, pool);
  if (const Field* field = section.find("keep_alive")) pool.keep_alive = field->boolean();
  if (const Field* field = section.find("core_timeout")) pool.core_timeout = field->boolean();
  return pool;
}

} // namespace ctlpool::scenario
