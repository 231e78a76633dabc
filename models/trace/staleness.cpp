#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "trace/wording.hpp"

namespace ctlpool::trace {
namespace {

using engine::Operation;

constexpr std::uintptr_t the_queue = 1; // no object lives there

struct Read {
  Moment* moment = nullptr;
  Moment* changed_by = nullptr; // the latest change by another thread, unless it restored the value
};

/// Whether it does something that others can see, or goes to sleep.
bool acts(const Moment& moment) {
  if (!moment.step.is_operation()) return !moment.is(Remark::call);
  return moment.is(Operation::store) || moment.changes_atomic() || moment.changes_queue ||
         moment.is(Operation::spawn) || moment.is(Operation::notify) || moment.is(Operation::wait);
}

std::string value_of(const Moment& moment, std::uintptr_t object) {
  return object == the_queue ? fmt::format("[{}]", fmt::join(moment.step.queue, " "))
                             : moment.value;
}

void mark(std::uintptr_t object, const Read& read, Moment& action) {
  TraceStep& step = read.moment->step;
  TraceStep& change = read.changed_by->step;
  step.stale =
      fmt::format("{0} saw {1} as {2}, but {3} made it {4} before {0} acted on that", step.thread,
                  object == the_queue ? "the queue" : step.object, value_of(*read.moment, object),
                  change.thread, value_of(*read.changed_by, object));
  step.weight = change.weight = action.step.weight = Weight::key;
}

/// "thread-1's release store of 1", which then stands in the trace.
std::string show_store(std::span<Moment> moments, std::optional<std::size_t> event,
                       std::string_view order) {
  const auto store = std::ranges::find(moments, event, &Moment::event);
  if (!event || store == moments.end()) return "the first value";
  store->step.weight = Weight::key;
  return fmt::format("{}'s {} store of {}", store->step.thread, order, store->value);
}

} // namespace

void mark_older_stores(std::span<Moment> moments) {
  for (Moment& moment : moments) {
    if (!moment.lag) continue;
    const engine::Lag& lag = *moment.lag;
    TraceStep& step = moment.step;
    const std::string seen = show_store(moments, lag.store_event, lag.store_order);
    const std::string missed = show_store(moments, lag.next_event, lag.next_order);
    step.weight = Weight::key;
    if (moment.is(Operation::store))
      step.stale = fmt::format("{}'s {} store to {} takes effect before {}, which was made earlier",
                               step.thread, lag.order, step.object, missed);
    else
      step.stale =
          fmt::format("{}'s {} {} of {} sees {}, and not {}", step.thread, lag.order,
                      moment.is(Operation::update) ? "update" : "load", step.object, seen, missed);
  }
}

void mark_stale_reads(std::span<Moment> moments) {
  std::map<std::string, std::map<std::uintptr_t, Read>> reads; // since each thread last acted
  const auto change = [&](std::uintptr_t object, Moment& writer) {
    for (auto& [thread, of_thread] : reads) {
      const auto found = of_thread.find(object);
      if (found == of_thread.end()) continue;
      Read& read = found->second;
      read.changed_by =
          value_of(writer, object) == value_of(*read.moment, object) ? nullptr : &writer;
    }
  };
  for (Moment& moment : moments) {
    std::map<std::uintptr_t, Read>& own = reads[moment.step.thread];
    if (moment.is(Operation::failed_update)) own.erase(moment.object); // it has looked again
    if (acts(moment)) {
      for (const auto& [object, read] : own) {
        if (read.changed_by != nullptr) mark(object, read, moment);
      }
    }
    if (acts(moment) || !moment.step.is_operation()) own.clear();
    if (moment.changes_atomic()) change(moment.object, moment);
    if (moment.changes_queue) change(the_queue, moment);
    if (moment.reads_queue) own[the_queue] = {&moment};
    if (moment.is(Operation::load) && !moment.step.frames.empty()) own[moment.object] = {&moment};
    if (moment.is(Operation::exit)) reads.erase(moment.step.thread);
  }
}

} // namespace ctlpool::trace
