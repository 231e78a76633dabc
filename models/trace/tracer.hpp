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
  void name_ctl(const void* address);
  void name_thread(int slot, std::string name);
  [[nodiscard]] std::string name_of(int slot) const;

  void add_event(const engine::Event& event);
  void add_note(int slot, std::string text);
  /// Says that the latest note begins a step of the scenario.
  void note_is_call() { entries_.back().remark = Remark::call; }
  void note_is_failed_start() { entries_.back().is_failed_start = true; }
  /// Says that the run ends because no thread can go on.
  void show_hang() { hangs_ = true; }
  /// These say how things stand after the latest step.
  void show_ctl(Ctl ctl);
  void show_queue(std::vector<std::string> queue);

  [[nodiscard]] std::vector<TraceStep> steps() const;
  /// Fills in the trace, the participants and the sources.
  void explain(std::span<const engine::Party> parties, Violation& violation) const;

private:
  struct Entry {
    std::size_t thread; // in names_
    engine::Event event;
    std::optional<std::string> note;
    std::optional<Ctl> ctl;
    std::vector<std::string> queue;
    Remark remark = Remark::note; // if it has a note
    bool is_failed_start = false;
  };

  void add(const engine::Event& event, std::optional<std::string> note);
  [[nodiscard]] Site site_of(const engine::CallStack& stack) const;
  [[nodiscard]] Moment moment_of(const Entry& entry) const;
  [[nodiscard]] std::vector<Moment> moments(std::span<const engine::Party> parties) const;

  bool detailed_;
  SourceFilter wanted_;
  std::filesystem::path folder_;
  std::vector<Entry> entries_;
  std::vector<std::string> names_; // of every thread that has run
  std::array<std::size_t, engine::max_threads> thread_in_slot_{};
  std::uintptr_t ctl_address_ = 0;
  std::optional<Ctl> ctl_;
  bool hangs_ = false;
};

} // namespace ctlpool::trace
