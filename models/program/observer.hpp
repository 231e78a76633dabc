#pragma once

#include <exception>
#include <string>
#include <vector>

#include "program/pool_watch.hpp"
#include "program/program.hpp"
#include "program/test_list.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::program {

/// Serves the runtime's calls in host.hpp while it exists, and traces the program. It also takes
/// what goes to the standard streams.
class ProgramObserver final : public PoolWatch {
public:
  ProgramObserver(const Spec& spec, trace::Tracer& tracer);
  ProgramObserver(const ProgramObserver&) = delete;
  ProgramObserver& operator=(const ProgramObserver&) = delete;
  ~ProgramObserver() override;

  static bool is_active() { return active_ != nullptr; }
  static ProgramObserver& active() { return *active_; }
  [[nodiscard]] engine::Program program(void (*entry)(void*)) const;

  void begin_run(engine::Control& control, bool traced) override;

  [[nodiscard]] const Spec& spec() const { return spec_; }
  [[nodiscard]] char** arguments() { return arguments_.data(); }
  [[nodiscard]] TestList& tests() { return tests_; }
  /// For code that allocates, which would otherwise do so in the model's heap.
  template <class Action> void as_host(const Action& action) {
    control_->run_as_host(std::cref(action));
  }
  [[nodiscard]] bool is_in_the_cpp_library(const char* file) const;
  void add_note(const char* text);
  void add_output(std::string_view text);
  [[noreturn]] void fail(run::Property property, const std::function<std::string()>& describe);

private:
  static void on_terminate();

  static inline ProgramObserver* active_ = nullptr;
  const Spec& spec_;
  std::vector<char*> arguments_;
  TestList tests_;
  std::vector<std::streambuf*> stream_buffers_;
  std::terminate_handler outer_terminate_ = nullptr;
};

} // namespace ctlpool::program
