#include "properties/sequential/ctl_properties.hpp"
#include "properties/sequential/future_properties.hpp"
#include "properties/sequential/queue_properties.hpp"

// One unit for the three, because RapidCheck's headers are slow to compile.
namespace ctlpool::sequential {
namespace {

using scenario::QueueKind;

const bool added =
    add_property("ctl-packing", ctl_packs) && add_property("ctl-ordering", ctl_orders) &&
    add_property("ctl-counting", ctl_counts) &&
    add_property("array-queue", queue_follows_its_model<QueueKind::array>) &&
    add_property("linked-queue", queue_follows_its_model<QueueKind::linked>) &&
    add_property("synchronous-queue", queue_follows_its_model<QueueKind::synchronous>) &&
    add_property("future", future_follows_its_model);

} // namespace
} // namespace ctlpool::sequential
