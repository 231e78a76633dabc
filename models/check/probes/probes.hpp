#pragma once

#include <array>
#include <cstddef>

#include "check/probes/kit.hpp"
#include "scenario/step_forms.hpp"

#ifdef CTLPOOL_PROBES
#include "check/probes/futures.hpp"
#include "check/probes/hooks.hpp"
#include "check/probes/outcomes.hpp"
#include "check/probes/own_queue.hpp"
#include "check/probes/queues.hpp"
#include "check/probes/storage.hpp"
#include "check/probes/values.hpp"
#endif

// The step `probe`: small fixed programs, for the promises that only a user's own code can test.
namespace ctlpool::check {

/// In the order of their names.
template <class Shim> void run_probe([[maybe_unused]] std::size_t index) {
#ifdef CTLPOOL_PROBES
  static constexpr std::array probes{ValueProbes<Shim>::defaults,
                                     ValueProbes<Shim>::extreme_values,
                                     ValueProbes<Shim>::empty_tasks,
                                     QueueProbes<Shim>::takes,
                                     QueueProbes<Shim>::delays,
                                     QueueProbes<Shim>::cancelled_taker,
                                     StorageProbe<Shim>::long_queues,
                                     OwnQueueProbes<Shim>::idle_worker,
                                     OwnQueueProbes<Shim>::last_worker,
                                     OwnQueueProbes<Shim>::failing_drain,
                                     OwnQueueProbes<Shim>::failing_take,
                                     OwnQueueProbes<Shim>::stand_in,
                                     HookProbes<Shim>::terminated_hook,
                                     HookProbes<Shim>::uncaught_handler,
                                     HookProbes<Shim>::thread_factory,
                                     HookProbes<Shim>::failing_factory,
                                     HookProbes<Shim>::keeping_handler,
                                     OutcomeProbes<Shim>::racing_setters,
                                     OutcomeProbes<Shim>::racing_prestarts,
                                     OutcomeProbes<Shim>::late_worker,
                                     OutcomeProbes<Shim>::late_room,
                                     OutcomeProbes<Shim>::late_token,
                                     OutcomeProbes<Shim>::timer_outlives_pool,
                                     FutureProbes<Shim>::futures};
  static_assert(probes.size() == scenario::forms::probe_names.size());
  probes.at(index)();
#else
  ProbeKit<Shim>::claim(false, "this model has the probes");
#endif
}

} // namespace ctlpool::check
