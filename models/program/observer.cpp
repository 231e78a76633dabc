#include "program/observer.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <iostream>

#include "engine/cached/abi/memory_abi.hpp"
#include "engine/cached/abi/program_abi.hpp"
#include "engine/cached/abi/shadow_abi.hpp"
#include "engine/cached/cached.hpp"
#include "program/host.hpp"
#include "support/origin.hpp"

namespace ctlpool::program {
namespace {

using run::Property;

const std::array standard_streams{&std::cout, &std::cerr, &std::clog};

class IntoTheTrace final : public std::streambuf {
  int_type overflow(int_type letter) override {
    if (letter != traits_type::eof()) ctlpool_print_letter(letter);
    return traits_type::not_eof(letter);
  }
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    ctlpool_print(text, size);
    return size;
  }
};

/// Null unless the exception in flight is a std::exception. This may run the program's code.
const char* what_was_thrown() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return nullptr;
  }
}

} // namespace

ProgramObserver::ProgramObserver(const Spec& spec, trace::Tracer& tracer)
    : PoolWatch(tracer), spec_(spec), arguments_{const_cast<char*>(spec.sources.at(0).c_str())} {
  for (const std::string& word : spec.arguments)
    arguments_.push_back(const_cast<char*>(word.c_str()));
  arguments_.push_back(nullptr);
  static IntoTheTrace buffer;
  for (std::ostream* stream : standard_streams) stream_buffers_.push_back(stream->rdbuf(&buffer));
  active_ = this;
}

ProgramObserver::~ProgramObserver() {
  active_ = nullptr;
  for (std::size_t index = 0; index < standard_streams.size(); ++index)
    standard_streams.at(index)->rdbuf(stream_buffers_[index]);
  if (outer_terminate_ != nullptr) std::set_terminate(outer_terminate_);
}

engine::Program ProgramObserver::program(void (*entry)(void*)) const {
  return {.main = entry,
          .spurious_wakeups = spec_.spurious_wakeups,
          .time_outs_are_progress = true,
          .mixes_accesses = true,
          .run_days = spec_.run_days};
}

void ProgramObserver::begin_run(engine::Control& control, bool traced) {
  PoolWatch::begin_run(control, traced);
  // By now the engine has set its own handler.
  if (outer_terminate_ == nullptr) outer_terminate_ = std::set_terminate(on_terminate);
}

bool ProgramObserver::is_in_the_cpp_library(const char* file) const {
  support::Origin origin{};
  control_->run_as_host([&] { origin = support::origin_in_program(file); });
  return origin == support::Origin::standard_library;
}

void ProgramObserver::add_note(const char* text) {
  note([text] { return std::string(text); });
}

void ProgramObserver::add_output(std::string_view text) {
  const auto add = [&] { tracer_.add_output(text); };
  if (traced_) control_->run_as_host(std::cref(add));
}

void ProgramObserver::fail(Property property, const std::function<std::string()>& describe) {
  control_->fail(static_cast<int>(property), [&] {
    std::string message = describe();
    if (traced_) tracer_.add_note(control_->current_thread(), message);
    return message;
  });
  std::abort(); // the cached engine does not return
}

void ProgramObserver::on_terminate() {
  const std::type_info* const type = abi::__cxa_current_exception_type();
  if (type == nullptr || !engine::cached::is_running_model_code()) active().outer_terminate_();
  if (*type == typeid(std::bad_alloc) ||
      active().spec_.allocation_failures == support::AllocationFailures::handled)
    ctlpool_sched_excuse_stop();
  const char* const what = what_was_thrown();
  active().fail(Property::no_uncaught_exception, [&] {
    return fmt::format("nothing catches this {}{}{}", trace::demangled(type->name()),
                       what != nullptr ? ": " : "", what != nullptr ? what : "");
  });
}

} // namespace ctlpool::program

using ctlpool::program::ProgramObserver;
using ctlpool::run::Property;

/// The pass puts this in the place of std::current_exception. With glibc, the unwinding of
/// pthread_exit is no C++ exception, and programs tell it from one by that.
std::exception_ptr current_cpp_exception() noexcept asm("ctlpool_current_exception");
std::exception_ptr current_cpp_exception() noexcept {
  const std::type_info* const type = abi::__cxa_current_exception_type();
  return type != nullptr && *type == typeid(abi::__forced_unwind) ? nullptr
                                                                  : std::current_exception();
}

extern "C" {

int ctlpool_argument_count() noexcept {
  return static_cast<int>(ProgramObserver::active().spec().arguments.size()) + 1;
}
char** ctlpool_arguments() noexcept { return ProgramObserver::active().arguments(); }
int ctlpool_processors() noexcept { return ProgramObserver::active().spec().processors; }
bool ctlpool_times_out() noexcept { return ProgramObserver::active().spec().time_outs; }
bool ctlpool_clock_is_settable() noexcept {
  return ProgramObserver::active().spec().settable_clock;
}
void ctlpool_print(const char* text, std::size_t size) noexcept {
  if (ProgramObserver::is_active()) ProgramObserver::active().add_output({text, size});
}
void ctlpool_print_letter(int letter) noexcept {
  const auto byte = static_cast<char>(letter);
  ctlpool_print(&byte, 1);
}
int ctlpool_take_errno() noexcept { return std::exchange(errno, 0); }

bool ctlpool_sched_allocation_fails(std::uint32_t handler) noexcept {
  if (handler == 0 || !ctlpool_sched_choose_failure(handler)) return false;
  ProgramObserver::active().add_note("an allocation fails");
  return true;
}

void ctlpool_assertion_failed(const char* condition, const char* file, unsigned line) noexcept {
  if (!ProgramObserver::is_active()) { // a scenario has no property of its own for this
    static std::array<char, 400> message;
    std::snprintf(message.data(), message.size(), "assert(%s) fails at %s:%u", condition,
                  std::strrchr(file, '/') != nullptr ? std::strrchr(file, '/') + 1 : file, line);
    ctlpool_misused(message.data());
  }
  if (ProgramObserver::active().is_in_the_cpp_library(file))
    ProgramObserver::active().fail(Property::no_crash, [&] {
      return fmt::format("the program breaks a precondition of the C++ library: {} in {}",
                         condition, std::filesystem::path(file).filename().string());
    });
  const auto describe = [&] {
    return fmt::format("assert({}) fails at {}:{}", condition, file, line);
  };
  ProgramObserver::active().fail(Property::assertions, describe);
}

void ctlpool_exited_with(int status) noexcept {
  ProgramObserver::active().fail(Property::assertions, [&] {
    return fmt::format("the program exits with status {}", status);
  });
}
}
