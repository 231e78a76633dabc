#include "properties/programs/source.hpp"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <sstream>

namespace ctlpool::oracle {
namespace {

std::string_view pattern_of(Action action) {
  switch (action) {
  case Action::load: return "{r} = LOAD({cell}atomic);";
  case Action::store: return "STORE({cell}atomic, {value});";
  case Action::exchange: return "{r} = EXCHANGE({cell}atomic, {value});";
  case Action::compare_exchange:
    return "{r} = COMPARE_EXCHANGE({cell}atomic, {expected}, {value});";
  case Action::fetch_add: return "{r} = ADD({cell}atomic, {value});";
  case Action::count_atomically: return "ADD({cell}atomic, {value});";
  case Action::read: return "{r} = {cell}plain;";
  case Action::write: return "{cell}plain = {value};";
  case Action::write_sum: return "{cell}plain = {r} + {value};";
  case Action::count: return "{cell}plain += {value};";
  case Action::lock: return "lock(&{cell}mutex);";
  case Action::try_lock: return "{r} = try_lock(&{cell}mutex);";
  case Action::unlock: return "unlock(&{cell}mutex);";
  case Action::wait: return "wait_on(&s->conditions[{n}], &{cell}mutex);";
  case Action::timed_wait: return "{r} = times_out(&s->conditions[{n}], &{cell}mutex);";
  case Action::notify_one: return "notify_one(&s->conditions[{n}]);";
  case Action::notify_all: return "notify_all(&s->conditions[{n}]);";
  case Action::begin_visit: return "ctlpool_begin_visit(visits);";
  case Action::end_visit: return "ctlpool_sched_end_visit(visits);";
  case Action::await_visits: return "ctlpool_sched_await_visits(visits);";
  case Action::allocate: return "p = (Cell*)allocate(sizeof(Cell));";
  case Action::free: return "release(p);";
  case Action::load_link: return "p = LOAD({cell}link);";
  case Action::exchange_link: return "p = EXCHANGE({cell}link, p);";
  case Action::take_link: return "p = EXCHANGE({cell}link, (Cell*)0);";
  case Action::read_shelf: return "p = s->shelf;";
  case Action::write_shelf: return "s->shelf = p;";
  case Action::exchange_shelf: return "{{ Cell* old = s->shelf; s->shelf = p; p = old; }}";
  case Action::forget: return "p = 0;";
  case Action::report: return "ctlpool_oracle_report(ticket, {r});";
  case Action::check: return "CHECK({test});";
  case Action::branch: return "if ({test}) {{\n{first}{indent}}} else {{\n{second}{indent}}}";
  case Action::loop: return "for (;;) {{\n{first}{indent}  if ({test}) break;\n{second}{indent}}}";
  default:
    return "{{\n{indent}  Ticket given = {{s, p}};\n{indent}  Thread child = 0;\n"
           "{indent}  spawn(&child, {first}, &given);\n{second}{indent}  join(&child);\n{indent}}}";
  }
}

std::string test_of(const Statement& statement) {
  constexpr auto operators = std::to_array<std::string_view>({"==", "!=", "<"});
  if (statement.test == Test::has_block) return "p";
  return fmt::format("r{} {} {}", statement.reg,
                     operators.at(static_cast<std::size_t>(statement.test)), statement.value);
}

class Writer {
public:
  Writer(const std::filesystem::path& harness, std::initializer_list<const char*> files) {
    for (const char* const file : files) {
      std::ifstream in(harness / file);
      if (!(text_ << in.rdbuf() << '\n'))
        throw std::runtime_error("cannot read " + (harness / file).string());
    }
    text_ << "DEFINE_GLOBALS\n\n";
  }

  /// Writes its functions, and returns its initialiser.
  std::string add(const Program& program) {
    const std::string hand_on = "  ticket->block = p;\n";
    std::string threads;
    std::string meanwhile = "0";
    for (const Script& thread : program.threads) {
      if (program.main_takes_part && &thread == &program.threads.back())
        meanwhile = function_of(thread, hand_on);
      else threads += function_of(thread) + ", ";
    }
    const std::string before = function_of(program.before, hand_on);
    return fmt::format("{{{}, {{{}0}}, {}, {}, {}}}", before, threads, meanwhile,
                       function_of(program.after), program.observed);
  }

  std::string finish(const std::string& end) { return text_.str() + end; }

private:
  /// Equal scripts share one function, as like threads must.
  std::string function_of(const Script& script, const std::string& end = "") {
    const std::string body = lines_of(script, "  ") + end;
    const auto [entry, is_new] = names_.emplace(body, fmt::format("script_{}", names_.size()));
    if (is_new) {
      text_ << "static BODY(" << entry->second << ") {\n"
            << "  Ticket* const ticket = (Ticket*)argument;\n"
               "  Shared* const s = SHARED(ticket);\n"
               "  Cell* p = take_block(ticket);\n"
               "  REGISTERS;\n"
            << body << "  RETURN;\n}\n\n";
    }
    return entry->second;
  }

  std::string lines_of(const Script& script, const std::string& indent) {
    using fmt::arg;
    std::string lines;
    for (const Statement& statement : script) {
      const std::string first = statement.action == Action::fork
                                    ? function_of(statement.first)
                                    : lines_of(statement.first, indent + "  ");
      const std::string cell =
          statement.cell == own_block ? "p->" : fmt::format("s->cells[{}].", statement.cell);
      lines += indent;
      lines +=
          fmt::format(fmt::runtime(pattern_of(statement.action)), arg("cell", cell),
                      arg("n", statement.cell), arg("r", statement.reg == 0 ? "r0" : "r1"),
                      arg("value", statement.value), arg("expected", statement.expected),
                      arg("test", test_of(statement)), arg("indent", indent), arg("first", first),
                      arg("second", lines_of(statement.second, indent + "  ")));
      lines += '\n';
    }
    return lines;
  }

  std::ostringstream text_;
  std::map<std::string, std::string> names_;
};

} // namespace

std::string source_of(std::span<const Case> cases, Route route,
                      const std::filesystem::path& harness) {
  Writer writer(harness, {route == Route::user ? "user.h" : "model.h", "hooks.h", "common.h"});
  std::string table;
  for (const Case& one : cases) table += "  " + writer.add(one.program) + ",\n";
  return writer.finish("static const Program programs[] = {\n" + table +
                       "};\nMAIN { RUN(&programs[ctlpool_oracle_program()]); }\n");
}

std::string source_alone(const Program& program, const std::optional<FinalState>& disputed,
                         const std::filesystem::path& harness) {
  Writer writer(harness, {"user.h", "alone.h", "common.h"});
  const std::string check =
      disputed ? fmt::format("  assert(strcmp(final_state, \"{}\") != 0);\n", to_string(*disputed))
               : "";
  return writer.finish(
      fmt::format("static const Program program = {};\n\nMAIN {{\n  RUN(&program);\n{}}}\n",
                  writer.add(program), check));
}

std::string to_string(const FinalState& state) {
  std::string text;
  for (const std::uint8_t value : state)
    text += value == 0 ? '-' : static_cast<char>('0' + value - 1);
  return text;
}

} // namespace ctlpool::oracle
