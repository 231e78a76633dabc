// A step that no rule here knows keeps its plain words, so a changed executor still has a trace.

#include <algorithm>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include "ctlpool/future_task.hpp"
#include "support/origin.hpp"
#include "trace/wording.hpp"

namespace ctlpool::trace {
namespace {

using engine::Operation;
using Frames = std::vector<SourceFrame>;

constexpr auto future_state_names =
    std::to_array<std::string_view>({"fresh", "completing", "normal", "exceptional", "abandoned",
                                     "cancelled", "interrupting", "interrupted"});
static_assert(future_state_names.size() == static_cast<std::size_t>(FutureState::interrupted) + 1);

bool is_within(const Frames& frames, std::string_view function) {
  return std::ranges::find(frames, function, &SourceFrame::function) != frames.end();
}

bool is_in_header(const Frames& frames, std::string_view header) {
  return !frames.empty() && support::executor_header(frames.back().file) == header;
}

bool is_in_a_queue(const Frames& frames) {
  return is_in_header(frames, "queues.hpp") || is_in_header(frames, "delay_queue.hpp") ||
         is_in_header(frames, "priority_queue.hpp");
}

/// The innermost function that is more than a getter, under the name that the JDK has for it.
std::string caller_of(const Frames& frames) {
  for (const SourceFrame& frame : frames | std::views::reverse) {
    const std::string& name = frame.function;
    if (name == "reserve_worker" || name == "enlist_worker") return "add_worker";
    if (name == "try_execute") return "execute";
    if (name == "try_delayed_execute") return "schedule";
    if (name == "now" || name == "first_delay") continue;
    if (name != "ctl" && !name.starts_with("is_") && name != "wait_until") return name;
  }
  return {};
}

/// A wait, or what a task does, is shown where it was asked for.
void drop_helpers(Frames& frames) {
  std::erase_if(frames, [](const SourceFrame& frame) {
    return frame.function.starts_with("attempt") &&
           support::executor_header(frame.file) == "pool.hpp";
  });
  while (frames.size() > 1 && is_in_header(frames, "this_thread.hpp")) frames.pop_back();
}

std::string awaited_in(const Frames& frames) {
  const std::string caller = caller_of(frames);
  if (caller == "take" || (caller == "wait" && is_in_a_queue(frames))) return "a task";
  if (caller == "lead") return "the first timer";
  if (caller == "await_turn") return "room";
  if (is_in_header(frames, "completion_service.hpp")) return "a completion";
  if (caller == "await_termination") return "termination";
  return caller == "await_done" ? "the future" : "";
}

std::string missing_from(const std::vector<std::string>& queue, std::vector<std::string> tasks) {
  std::erase_if(tasks, [&](const auto& task) { return std::ranges::count(queue, task) > 0; });
  return fmt::to_string(fmt::join(tasks, ", "));
}

/// Whose interrupt flag, or whose Worker, an atomic is: that of the thread that uses it as its own.
class Owners {
public:
  explicit Owners(std::span<const Moment> moments) {
    for (const Moment& moment : moments) {
      const Frames& frames = moment.step.frames;
      const std::string caller = caller_of(frames);
      const bool is_own_worker = caller == "unlock" && frames.size() > 1 &&
                                 frames[frames.size() - 2].function == "run_worker";
      const bool is_own_flag =
          moment.callee == "interrupted" ||
          (moment.callee == "is_interrupted" && !caller.starts_with("interrupt_"));
      if (moment.is(Operation::exit)) ends_[moment.step.thread] = &moment;
      if (!is_own_worker && !is_own_flag) continue;
      std::vector<std::string>& owners = owners_[moment.object];
      if (owners.empty() || owners.back() != moment.step.thread)
        owners.push_back(moment.step.thread);
    }
  }

  /// Empty if it is not known. Memory is reused, so an owner that has ended does not count.
  std::string at(const Moment& moment) {
    for (const std::string& thread : owners_[moment.object]) {
      if (ends_[thread] == nullptr || ends_[thread] > &moment) return thread;
    }
    return {};
  }

  std::string future_at(const Moment& moment) {
    const std::size_t number =
        futures_.try_emplace(moment.object, futures_.size() + 1).first->second;
    return number == 1 ? "the future" : fmt::format("future#{}", number);
  }

private:
  std::map<std::uintptr_t, std::vector<std::string>> owners_;
  std::map<std::uintptr_t, std::size_t> futures_;
  std::map<std::string, const Moment*> ends_;
};

/// A thread's operations around one of them. A note stands in for each that does not exist.
struct Neighbours {
  const Moment& previous;
  const Moment& next;
  const Moment& after_next;
};

/// Words one operation.
class Phrasing {
public:
  Phrasing(Moment& moment, const Neighbours& neighbours, Owners& owners)
      : moment_(moment), frames_(moment.step.frames), previous_(neighbours.previous),
        next_(neighbours.next), after_next_(neighbours.after_next), owners_(owners),
        caller_(caller_of(frames_)) {}

  void word(const std::vector<std::string>& queue_before) {
    const bool in_executor =
        frames_.empty() || !support::executor_header(frames_.back().file).empty();
    if (in_executor) moment_.step.weight = Weight::plumbing;
    if (moment_.is_on_ctl) word_ctl();
    else if (moment_.is_on_interrupt_flag()) word_interrupt();
    else if (moment_.is(Operation::wait) || moment_.is(Operation::wake)) word_wait();
    else if (is_in_header(frames_, "worker.hpp")) word_worker();
    else if (is_in_header(frames_, "future_task.hpp")) word_future();
    else if (is_in_a_queue(frames_)) word_queue();
    else if (is_in_header(frames_, "waiting_room.hpp")) word_waiting_room();
    else word_other();
    if (moment_.changes_queue) word_queue_change(queue_before);
    if (!moment_.other_pool.empty())
      moment_.step.text += fmt::format(" ({}: {})", moment_.other_pool, moment_.value);
  }

private:
  void say(std::string text, bool is_key = true) {
    moment_.step.text = std::move(text);
    if (is_key) moment_.step.weight = Weight::key;
  }

  [[nodiscard]] bool ends_call_of(std::string_view function) const {
    return is_within(frames_, function) && !is_within(next_.step.frames, function) &&
           next_.step.is_operation();
  }

  void word_ctl() {
    const Ctl before{static_cast<std::int32_t>(moment_.before)};
    const Ctl after{static_cast<std::int32_t>(moment_.after)};
    if (moment_.is(Operation::load)) return word_ctl_read(before);
    if (moment_.is(Operation::failed_update)) return say(caller_ + ": CAS on ctl fails");
    if (run_state_of(after) != run_state_of(before))
      return say(
          fmt::format("{} to {}", after > before ? "advance" : "go back", run_state_name(after)));
    if (after > before) return say(caller_ + ": reserve a slot");
    if (after == before) return say(fmt::format("{}: store {}", caller_, moment_.value));
    say(caller_ == "add_worker_failed" ? "give the slot back" : caller_ + ": leave the count");
  }

  void word_ctl_read(Ctl ctl) {
    const bool has_worker = worker_count_of(ctl) > 0;
    if (caller_ == "execute" && is_within(previous_.step.frames, "offer") &&
        !is_within(frames_, "offer")) {
      if (!is_running(ctl)) return say("recheck: not running now");
      return say(has_worker ? "recheck: a worker exists" : "recheck: no worker");
    }
    if (is_within(frames_, "enlist_worker") && !is_running(ctl) &&
        !after_next_.is(Operation::spawn))
      return say("add_worker: not running now");
    if (ends_call_of("reserve_worker")) return say("add_worker: refused");
    const bool holds_up_termination = caller_ == "try_terminate" && !is_running(ctl) &&
                                      (has_worker || !moment_.step.queue.empty());
    say(fmt::format("{}: see {}", caller_, moment_.value),
        holds_up_termination || caller_ == "process_worker_exit");
  }

  std::string owner() {
    std::string thread = owners_.at(moment_);
    // The flag of a worker that has never looked at it comes right after that worker's own state.
    if (thread.empty()) thread = owners_.at(previous_);
    return thread.empty() ? "a worker" : thread;
  }

  void word_interrupt() {
    const bool was_set = moment_.before != 0;
    const std::string target = owner();
    const bool is_own = target == moment_.step.thread;
    const bool continues = previous_.callee == moment_.callee && previous_.step.frames == frames_;
    moment_.step.object = target + "'s interrupt flag";
    if (moment_.callee == "interrupt")
      return say("interrupt " + (is_own ? "itself" : target), !continues);
    if (moment_.callee == "interrupted" && moment_.changes_atomic())
      return say(caller_ + ": clear the interrupt");
    if (was_set && !is_own) return say(target + " is already interrupted");
    say(fmt::format("{}{} interrupted", is_own ? "is" : target + " is", was_set ? "" : " not"),
        false);
  }

  void word_wait() {
    const std::string awaited = awaited_in(frames_);
    if (moment_.is(Operation::wake)) say(moment_.step.text);
    else say(awaited.empty() ? "block" : "wait for " + awaited);
  }

  void word_worker() {
    if (caller_ == "try_lock") {
      const bool has_not_begun = static_cast<std::int32_t>(moment_.before) < 0;
      if (moment_.is(Operation::update)) say(owner() + " is idle", false);
      else say(owner() + (has_not_begun ? " has not begun: skip it" : " is busy: skip it"));
    } else if (caller_ == "lock" || caller_ == "unlock") {
      say(fmt::format("{} {}", moment_.is(Operation::await) ? "wait for" : caller_, owner()),
          false);
    }
  }

  void word_future() {
    if (moment_.variable == "runner_") {
      if (moment_.is(Operation::load))
        return say(moment_.before != 0 ? "cancel: it has a runner" : "cancel: it has no runner");
      return say(moment_.after != 0 ? "future: become its runner" : "future: stop being its runner",
                 false);
    }
    if (moment_.variable != "state_" || moment_.after >= future_state_names.size()) return;
    moment_.value = future_state_names.at(moment_.after);
    moment_.step.object = owners_.future_at(moment_);
    if (moment_.changes_atomic()) return say("the future becomes " + moment_.value);
    say(fmt::format("{}: the future is {}", caller_, moment_.value), !moment_.is(Operation::load));
  }

  void word_queue() {
    if (moment_.is(Operation::lock) && caller_ == "size") {
      moment_.reads_queue = true;
      const std::size_t size = moment_.step.queue.size();
      say(size == 0 ? "the queue is empty" : fmt::format("the queue holds {}", size), false);
    } else if (moment_.is(Operation::lock) && caller_ == "offer" && next_.step.is_operation()) {
      say(next_.is(Operation::notify) ? "offer: handed to a worker" : "offer: refused");
    } else if (moment_.is(Operation::lock) && (caller_ == "remove" || caller_ == "poll")) {
      say(caller_ + ": nothing there");
    } else if (ends_call_of("reserve_worker")) {
      say("add_worker: refused");
    }
  }

  void word_queue_change(const std::vector<std::string>& before) {
    const std::string added = missing_from(before, moment_.step.queue);
    const std::string verb = caller_ == "take" || caller_ == "poll" ? caller_ : "remove";
    const std::string change =
        added.empty() ? verb + " " + missing_from(moment_.step.queue, before) : "offer " + added;
    // Without the queue's lock, the change belongs to whatever operation came before it.
    const bool is_own_step = !moment_.is_on_ctl && !moment_.is(Operation::wake);
    say(is_own_step ? change : moment_.step.text + "; " + change);
  }

  void word_waiting_room() {
    if (moment_.is(Operation::lock) && caller_ == "offer") say("offer the task to any worker");
    else if (moment_.is(Operation::notify))
      say(is_within(frames_, "hand_over") ? "take a blocked task" : "wake a blocked producer");
  }

  void word_other() {
    const bool is_setter =
        caller_.starts_with("set_") || caller_.starts_with("allow_") || caller_ == "resize";
    if (moment_.is(Operation::store) && caller_ == "set_next_run_time")
      say("set the time of the next run", false);
    else if (moment_.is(Operation::load) && ends_call_of("reserve_worker"))
      say(fmt::format("add_worker: the limit is {}", moment_.value));
    else if ((moment_.is(Operation::spawn) && !frames_.empty()) ||
             (moment_.is(Operation::store) && is_setter) ||
             (moment_.is(Operation::exit) && moment_.step.thread.starts_with("worker-")))
      say(moment_.step.text);
  }

  Moment& moment_;
  const Frames& frames_;
  const Moment& previous_;
  const Moment& next_;
  const Moment& after_next_;
  Owners& owners_;
  std::string caller_;
};

} // namespace

void word_in_pool_terms(std::span<Moment> moments) {
  static const Moment none{{.thread = {}, .kind = Remark::note, .text = {}}};
  std::map<std::string, std::vector<std::size_t>> operations; // of each thread
  for (std::size_t index = 0; index < moments.size(); ++index) {
    Moment& moment = moments[index];
    drop_helpers(moment.step.frames);
    moment.changes_queue = index > 0 && moment.step.queue != moments[index - 1].step.queue;
    if (moment.step.is_operation()) operations[moment.step.thread].push_back(index);
  }
  Owners owners(moments);
  for (const auto& [thread, own] : operations) {
    const auto nth = [&](std::size_t at) -> const Moment& {
      return at < own.size() ? moments[own[at]] : none;
    };
    for (std::size_t at = 0; at < own.size(); ++at) {
      Phrasing(moments[own[at]], {nth(at - 1), nth(at + 1), nth(at + 2)}, owners)
          .word((own[at] > 0 ? moments[own[at] - 1] : none).step.queue);
    }
  }
}

void word_in_pool_terms(Participant& party, engine::Doing doing) {
  drop_helpers(party.frames);
  const std::string awaited = awaited_in(party.frames);
  if (doing == engine::Doing::waits_on_condition && !awaited.empty())
    party.doing = "waits for " + awaited;
}

} // namespace ctlpool::trace
