#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ctlpool/ctl.hpp"
#include "engine/engine.hpp"
#include "scenario/property.hpp"

// A run in words, free of addresses.
namespace ctlpool::trace {

struct SourceFrame {
  std::string function; // unqualified: "try_add_worker"
  std::string file;     // the path that the compiler saw
  int line = 0;
  bool is_lambda = false; // of that function
  bool operator==(const SourceFrame&) const = default;
};

/// Lines of source, by file and number.
using Excerpts = std::map<std::string, std::map<int, std::string>>;

/// What a folded trace does with a step: leaves it out, may fold it into its call, or shows it.
enum class Weight : std::uint8_t { plumbing, ordinary, key };
inline constexpr auto weight_names =
    std::to_array<std::string_view>({"plumbing", "ordinary", "key"});

/// The steps that are no operation of an engine.
enum class Remark : std::uint8_t {
  call,   // a step of the scenario, or a program's call of the library, begins
  note,   // "a is rejected"
  access, // one side of a race
};
inline constexpr auto remark_names = std::to_array<std::string_view>({"call", "note", "access"});

using StepKind = std::variant<engine::Operation, Remark>;

constexpr std::string_view name_of(StepKind kind) {
  const Remark* const remark = std::get_if<Remark>(&kind);
  return remark != nullptr ? remark_names.at(static_cast<std::size_t>(*remark))
                           : name_of(std::get<engine::Operation>(kind));
}

struct TraceStep {
  std::string thread; // "main", a client's name, "worker-1"
  StepKind kind;
  std::string text;                  // "add_worker: reserve a slot"
  std::string object{};              // the same for the same atomic, lock or condition: "ctl";
                                     // for a program's call, the function
  std::vector<SourceFrame> frames{}; // outermost first, in the code under test only
  std::optional<Ctl> ctl{};          // after the step; absent when there is no pool
  std::vector<std::string> queue{};  // after the step
  Weight weight = Weight::ordinary;
  std::string stale{};          // for a read: who changed the value before this thread acted on it
  std::string inside{};         // the library's function, for a step on an object of that
  bool is_failed_start = false; // the note on a thread that could not be started; not in reports

  [[nodiscard]] bool is(StepKind wanted) const { return kind == wanted; }
  [[nodiscard]] bool is_operation() const {
    return std::holds_alternative<engine::Operation>(kind);
  }
};

/// A thread that waits forever, or one side of a race.
struct Participant {
  std::string thread;
  std::string doing;
  std::vector<SourceFrame> frames{};
};

struct Violation {
  scenario::Property property{};
  std::string message;
  std::vector<TraceStep> trace{};
  std::vector<Participant> participants{};
  engine::Schedule schedule{}; // empty if the engine cannot replay
  Excerpts sources{};          // around every frame
  std::string output{};        // the end of what a program has printed
  bool is_hang = false;        // the monitor found it when no thread could go on; not in reports
};

} // namespace ctlpool::trace
