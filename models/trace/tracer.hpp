#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/engine.hpp"
#include "trace/symbols.hpp"
#include "trace/trace.hpp"
#include "trace/wording.hpp"

namespace ctlpool::trace {

/// Collects what happens on a traced run, and words it once the run is over.
class Tracer {
public:
  /// A tracer that is not `detailed` keeps no call stack of a note. That is for an
  /// engine that must trace every run, because it cannot repeat one. With a `folder`,
  /// relative source paths start there; without, among the checker's own sources.
  Tracer(bool detailed, SourceFilter wanted, std::filesystem::path folder = {})
      : detailed_(detailed), wanted_(std::move(wanted)), folder_(std::move(folder)) {}

  void restart();
  /// Pools are numbered from 0, in the order of these calls.
  void name_ctl(const void* address);
  [[nodiscard]] std::size_t newest_pool() const { return ctl_addresses_.size() - 1; }
  void name_thread(int slot, std::string name);
  [[nodiscard]] std::string name_of(int slot) const;

  void add_event(const engine::Event& event);
  void add_note(int slot, std::string text);
  /// Says that the latest note begins a step of the scenario.
  void note_is_call() { entries_.back().remark = Remark::call; }
  void note_is_failed_start() { entries_.back().is_failed_start = true; }
  /// Says that the latest note ends a task, and so comes after that task's part in a race.
  void note_ends_task() { entries_.back().ends_task = true; }
  /// For a program, which announces no steps: the trace is to show its calls of the library.
  void find_calls() { finds_calls_ = true; }
  /// The thread's present call hands this task over.
  void add_task(int slot, const std::string& name) { new_tasks_.at(slot) += " " + name; }
  /// What a program prints.
  void add_output(std::string_view text);
  /// Says that the run ends because no thread can go on.
  void show_hang() { hangs_ = true; }
  /// These say how things stand after the latest step.
  void show_ctl(Ctl ctl, std::size_t pool = 0);
  void show_queue(std::vector<std::string> queue, std::size_t pool = 0);
  /// A trace has columns for one pool: this one, or else the last whose ctl was used.
  void show_pool(std::size_t pool) { chosen_pool_ = pool; }

  /// "count at main.cpp:7", or as much of that as is known.
  [[nodiscard]] std::string describe_place(const engine::CallStack& stack) const;
  [[nodiscard]] std::vector<TraceStep> steps() const;
  /// Fills in the trace, the participants and the sources.
  void explain(std::span<const engine::Party> parties, Violation& violation) const;

private:
  struct PoolState {
    Ctl ctl = Ctl::running;
    std::vector<std::string> queue{};
  };

  struct Entry {
    std::size_t thread; // in names_
    engine::Event event;
    std::optional<std::string> note;
    std::vector<PoolState> pools;
    std::optional<std::size_t> ctl_of; // the pool, if the event is on a ctl
    Remark remark = Remark::note;      // if it has a note
    bool is_failed_start = false;
    bool ends_task = false;
    std::string new_tasks{};
  };

  void add(const engine::Event& event, std::optional<std::string> note);
  [[nodiscard]] Site site_of(const engine::CallStack& stack) const;
  [[nodiscard]] Moment moment_of(const Entry& entry, std::size_t pool) const;
  [[nodiscard]] Moment moment_of(const engine::Party& party) const;
  [[nodiscard]] std::size_t shown_pool() const;
  [[nodiscard]] std::vector<Moment> moments(std::span<const engine::Party> parties) const;

  bool detailed_;
  SourceFilter wanted_;
  std::filesystem::path folder_;
  std::vector<Entry> entries_;
  std::vector<std::string> names_; // of every thread that has run
  std::array<std::size_t, engine::max_threads> thread_in_slot_{};
  std::vector<std::uintptr_t> ctl_addresses_;
  std::vector<PoolState> pools_;
  std::optional<std::size_t> chosen_pool_;
  std::array<std::string, engine::max_threads> new_tasks_;
  std::string output_;
  bool hangs_ = false;
  bool finds_calls_ = false;
};

} // namespace ctlpool::trace
