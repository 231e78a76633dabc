#pragma once

#include <functional>
#include <optional>

#include "engine/cached/state/fingerprint.hpp"
#include "engine/cached/state/splitter.hpp"
#include "engine/cached/stepping/early_loads.hpp"
#include "engine/cached/stepping/watcher.hpp"

namespace ctlpool::engine::cached {

/// All that a search sees of a program: a state that it can step from, identify, and come back to.
class Stepper {
public:
  using Mark = Machine::Mark;

  Stepper(const Program& program, Observer& observer, Assumptions& assumptions)
      : machine_(program, observer, assumptions) {}

  /// Goes back to before the first thread's first step.
  void reset(const RunMode& mode = {}) { machine_.reset(mode); }
  /// For the steps that follow. The observer is not told, so `traced` must stay as it is.
  void set_mode(const RunMode& mode) { machine_.set_mode(mode); }
  /// A state that is returned to must have been fingerprinted, unless no later one is.
  [[nodiscard]] Mark mark() const { return machine_.undo.mark(); }
  void restore(Mark mark) { machine_.restore(mark); }

  [[nodiscard]] ThreadSet alive() const { return machine_.threads.alive(); }
  /// The threads that can take a step. If there are none, the run has ended or has halted.
  ThreadSet runnable() { return machine_.scheduler.runnable(); }
  [[nodiscard]] const Pending& pending(int slot) const { return machine_.threads[slot].pending; }
  [[nodiscard]] bool halted() const { return machine_.execution.halt().has_value(); }
  [[nodiscard]] const Halt& halt() const { return machine_.execution.halt().value(); }

  /// The action may be empty, and may throw.
  void before_each_step(std::function<void()> action) { before_each_step_ = std::move(action); }
  /// Returns false if the run halted. Notes the choices that it met in `transition`.
  bool step(Transition& transition);
  /// The same, but it takes back a round of a spin loop that changes nothing.
  void step_unless_idle(Transition& transition);
  /// The same, and then every load that may be taken early. Appends the steps to `log`, if any.
  bool advance(Transition& transition, Path* log = nullptr);
  /// What the last step() or advance() added to the outcome.
  [[nodiscard]] const std::optional<Outcome>& recorded() const { return recorded_; }
  /// Whether the last step() or advance() rested on something that need never happen, such as a
  /// spurious wake-up. That is no way out of a livelock.
  [[nodiscard]] bool was_lucky() const { return was_lucky_; }
  /// How many spurious events the last step() had that no budget limits.
  [[nodiscard]] int unbudgeted_events() const { return machine_.spurious.unbudgeted_in_step(); }
  /// Whether the last step_unless_idle() or advance() was taken back.
  [[nodiscard]] bool was_idle() const { return was_idle_; }
  /// Whether it counts as a way out, wherever it leads.
  [[nodiscard]] bool is_excused() const { return is_excused_; }
  /// The threads whose next step might race with it. `is_explored`: every step out
  /// of the present state has been taken before. The state must have been fingerprinted.
  [[nodiscard]] ThreadSet possible_rivals(bool is_explored) const;

  /// Equal for states that differ only in addresses, slots and the places of subjects. Never 0.
  Word fingerprint() { return fingerprinter_.take(); }
  /// These two describe the state of the last fingerprint().
  [[nodiscard]] const SubjectOrder& subject_order() const { return fingerprinter_.subject_order(); }
  [[nodiscard]] Word number_of_thread(int slot) const {
    return fingerprinter_.number_of_thread(slot);
  }

  // ---- For a search that memoises steps

  [[nodiscard]] bool may_split() const { return splitter_.may_split(); }
  bool split(Split& into, std::span<const std::uint8_t> lineup) {
    return splitter_.split(into, lineup);
  }
  /// These three are about the last split().
  [[nodiscard]] Outline outline_of(const Split& split, int slot) const {
    return splitter_.outline_of(split, slot);
  }
  [[nodiscard]] SharedNumber shared_number_of(const Node& node) const {
    return splitter_.number_of(node);
  }
  /// Also for a split of an earlier state on this schedule.
  [[nodiscard]] std::span<Node* const> targets_of(const Split::Shared& shared) const {
    return splitter_.targets_of(*shared.node, shared.summary);
  }
  [[nodiscard]] std::size_t named_subjects() const {
    return machine_.observation.subjects().size();
  }
  /// Makes the state one that may be returned to, as a fingerprint does.
  void settle() { summaries_.settle(); }
  void avoid_fresh_starts() { machine_.assumptions.stop_hoping_for_locks(); }
  void give_up_splitting() { machine_.assumptions.refute(Assumption::steps_follow_from_keys); }

  [[nodiscard]] Readiness readiness(int slot) const { return machine_.scheduler.readiness(slot); }
  bool waits_at_a_settled_load(int slot) { return early_loads_.waits_at_a_settled_load(slot); }
  [[nodiscard]] Watcher& watcher() { return watcher_; }
  /// For possible_rivals(), after a step(). advance() does it by itself.
  void remember_footprint() { machine_.assumptions.footprints().add(mover_before_, footprint_); }

  /// A word of memory, or else a thread where it has stopped.
  struct Part {
    Word kind; // the same for the same variable, or the same place in the code
    Word value;
    Address word;
    int thread;
  };
  /// Those that the last step(), by this thread, may have changed.
  void for_each_changed_part(int thread, const std::function<void(const Part&)>& visit);
  [[nodiscard]] const Tracing& tracing() const { return machine_.execution.tracing(); }
  /// Where a traced run has last changed it. The run must watch its word.
  [[nodiscard]] CallStack place_of(const Part& part) const {
    return part.word != 0 ? tracing().last_write() : tracing().stopped_at(part.thread);
  }

  /// For a search that must know whether a finding comes of what states leave out about time.
  [[nodiscard]] Timeline& timeline() { return machine_.clock.timeline(); }
  /// See Clock.
  [[nodiscard]] std::optional<std::string> describe_readings() const {
    return machine_.clock.describe_readings();
  }

  /// When this changes, steps and fingerprints mean something else, and a search must start over.
  [[nodiscard]] std::uint64_t assumptions_version() const { return machine_.assumptions.version(); }
  /// From now on only an unreduced run halts at a leak.
  void pass_over_leaks() { machine_.assumptions.refute(Assumption::nothing_leaks); }
  /// These two give up what could have made a finding false, if anything could. The second is about
  /// the present schedule.
  void doubt_livelocks() {
    if (!machine_.assumptions.holds(Assumption::loads_see_the_newest))
      machine_.assumptions.refute(Assumption::nothing_is_trapped);
  }
  void doubt_summaries() {
    if (machine_.stale.has_used_a_summary())
      machine_.assumptions.refute(Assumption::summaries_suffice);
  }

private:
  [[nodiscard]] bool may_idle(int slot) const;
  bool take_early(int slot, Path* log);
  void absorb(int thread);

  Machine machine_;
  Summaries summaries_{machine_};
  Fingerprinter fingerprinter_{machine_, summaries_};
  Splitter splitter_{machine_, summaries_};
  Watcher watcher_{machine_};
  EarlyLoads early_loads_{machine_, summaries_};
  OwnStates own_states_{machine_, summaries_};
  std::function<void()> before_each_step_;

  // These sum up the last step() or advance().
  bool was_lucky_ = false;
  bool is_excused_ = false;
  bool was_idle_ = false;
  Word mover_before_ = 0; // the hash of its thread
  Footprint footprint_;
  std::optional<Outcome> recorded_;
  ThreadSet movers_;
};

} // namespace ctlpool::engine::cached
