#include "scenario/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "scenario/fields.hpp"
#include "scenario/pool_section.hpp"
#include "scenario/scripts.hpp"

namespace ctlpool::scenario {
namespace {

constexpr std::size_t max_dots = 1000;
constexpr auto expected_verdicts = std::to_array<std::string_view>({"verified", "violated"});

Faults read_faults(const Field& table, const PoolSettings& pool) {
  const Section section(table, "[faults] key",
                        {"thread_start", "spurious_wakeup", hook_names[0], hook_names[1],
                         hook_names[2], hook_names[3], hook_names[4]});
  const auto count = [&](std::string_view key) {
    const Field* const field = section.find(key);
    return field == nullptr ? 0 : field->integer(0, max_faults);
  };
  Faults faults{.thread_start = count("thread_start"), .spurious_wakeup = count("spurious_wakeup")};
  std::ranges::transform(hook_names, faults.throws.begin(), count);
  if (pool.queue == QueueKind::delay && count("on_shutdown") > 0)
    throw support::InputError(section.find("on_shutdown")->place,
                              "the scheduled executor takes no 'on_shutdown' hook");
  return faults;
}

Bounds read_bounds(const Field& table) {
  const Section section(table, "[bounds] key", {"threads", "tasks"});
  const auto bound = [&](std::string_view key) {
    const Field* const field = section.find(key);
    return field == nullptr ? std::nullopt : std::optional(field->integer(1, max_bound));
  };
  return {.threads = bound("threads"), .tasks = bound("tasks")};
}

Field read_menu(const Field& client) {
  constexpr std::string_view example = R"({ any = ["execute t", "shutdown"] })";
  const Section section(client, "key of an open client", {"any"});
  const Field menu = section.require("any", fmt::format("an open client is written {}", example));
  if (menu.node->is_array() && menu.node->as_array()->empty())
    throw support::InputError(menu.place, "'any' lists no call");
  return menu;
}

std::vector<WrittenScript> read_scripts(const Field* table, bool may_be_open) {
  constexpr std::string_view wanted = R"(a list of steps, such as ["execute a", "shutdown"])";
  std::vector<WrittenScript> scripts;
  if (table == nullptr) return scripts;
  for (const Field& entry : table->entries()) {
    const bool has_a_menu = may_be_open && entry.node->is_table();
    scripts.push_back(
        {.name = std::string(entry.key), .place = entry.place, .is_open = has_a_menu});
    for (const Field& step : (has_a_menu ? read_menu(entry) : entry).elements(wanted))
      scripts.back().steps.push_back({step.text(wanted), step.place});
  }
  return scripts;
}

std::vector<Outcome> read_outcomes(const Field& list, const Scenario& scenario) {
  constexpr std::string_view wanted = R"(a list of outcomes, such as [{ a = "ran" }])";
  std::vector<Outcome> outcomes;
  for (const Field& element : list.elements(wanted)) {
    Outcome& outcome = outcomes.emplace_back();
    for (const Field& entry : element.entries(wanted)) {
      require_task(scenario, entry.key, entry.place);
      outcome.emplace(entry.key, entry.keyword<Fate>("fate", fate_names));
    }
  }
  return outcomes;
}

void check_never(const Expectation& expect, support::Place place) {
  for (const Outcome& barred : expect.never) {
    if (barred.empty())
      throw support::InputError(place, "an outcome in 'never' names no task, so it bars them all");
    for (const Outcome& wanted : expect.reaches) {
      if (std::ranges::includes(wanted, barred))
        throw support::InputError(
            place, fmt::format("'never' bars {}, which 'reaches' asks for", to_toml(wanted)));
    }
  }
}

/// The search of an open scenario keeps the fates of each name, and not which go together.
void require_one_fate(const Outcome& outcome, support::Place place) {
  if (outcome.size() != 1 || outcome.begin()->second == Fate::none)
    throw support::InputError(
        place, fmt::format("{} cannot be told with an open client: give one task one fate other "
                           "than \"none\"",
                           to_toml(outcome)));
}

bool names_a_kind(const Outcome& outcome, const Scenario& scenario) {
  return std::ranges::any_of(scenario.tasks, [&](const Script& task) {
    return task.is_open && outcome.contains(task.name);
  });
}

Expectation read_expectation(const Field& table, const Scenario& scenario) {
  const Section section(table, "[expect] key", {"verdict", "property", "reaches", "never"});
  const Field* const verdict = section.find("verdict");
  const Field* const property = section.find("property");
  const bool violated = verdict != nullptr && verdict->keyword<bool>("verdict", expected_verdicts);
  if (violated && property == nullptr)
    throw support::InputError(verdict->place, "an expected violation must name its 'property'");
  if (!violated && property != nullptr)
    throw support::InputError(property->place, R"('property' needs verdict = "violated")");
  Expectation expect;
  if (violated) expect.violated = property->keyword<Property>("property", property_names);
  if (const Field* reaches = section.find("reaches")) {
    if (violated)
      throw support::InputError(reaches->place,
                                "'reaches' cannot go with an expected violation, because "
                                "the search stops at the first one");
    expect.reaches = read_outcomes(*reaches, scenario);
    for (const Outcome& wanted : expect.reaches) {
      if (is_open(scenario)) require_one_fate(wanted, reaches->place);
    }
  }
  if (const Field* never = section.find("never")) {
    expect.never = read_outcomes(*never, scenario);
    check_never(expect, never->place);
    for (const Outcome& barred : expect.never) {
      if (names_a_kind(barred, scenario)) require_one_fate(barred, never->place);
    }
  }
  return expect;
}

/// toml++ limits the nesting of values, but recurses without a limit over keys such as a.b.c.
void check_nesting(std::string_view text, support::Place place) {
  std::size_t dots = 0;
  for (place.line = 1; !text.empty(); ++place.line) {
    const std::string_view line = support::take_line(text);
    const std::size_t comment = line.find('#');
    const bool surely_a_comment = line.find_first_of("\"'") > comment;
    dots += static_cast<std::size_t>(
        std::ranges::count(surely_a_comment ? line.substr(0, comment) : line, '.'));
    if (dots > max_dots)
      throw support::InputError(place,
                                fmt::format("nested too deeply: the limit is {} dots", max_dots));
  }
}

toml::table read_toml(std::string_view text, const std::string& file) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw support::InputError({file}, "the file is UTF-16; save it as UTF-8");
  if (text.find('\r') != std::string_view::npos && text.find('\n') == std::string_view::npos)
    throw support::InputError({file}, "the lines end in CR alone; save the file with LF or CRLF");
  check_nesting(text, {file});
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t number = error.source().begin.line;
    std::string_view line;
    for (std::size_t i = 0; i < number; ++i) line = support::take_line(text);
    const bool is_about_a_value = error.description().find("value type") != std::string_view::npos;
    throw support::InputError(
        {file, number},
        fmt::format("not valid TOML at {}: {}{}", support::quote(line.substr(0, line.find('\r'))),
                    error.description(),
                    is_about_a_value ? R"(; a word needs straight quotes, as in "array")" : ""));
  }
}

} // namespace

Scenario parse(std::string_view text, const std::string& file) {
  const toml::table root = read_toml(text, file);
  const Section sections({"", &root, {file}}, "section",
                         {"pool", "clients", "tasks", "faults", "bounds", "expect"});
  Scenario scenario{.name = std::filesystem::path(file).stem()};
  scenario.pool = read_pool(sections.require("pool", "there is no [pool] section"));
  const Field& clients = sections.require("clients", "there is no [clients] section");
  const std::vector<WrittenScript> client_scripts = read_scripts(&clients, /*may_be_open=*/true);
  if (client_scripts.empty()) throw support::InputError(clients.place, "[clients] lists no client");
  if (const Field* bounds = sections.find("bounds")) {
    if (std::ranges::none_of(client_scripts, &WrittenScript::is_open))
      throw support::InputError(bounds->place, "[bounds] is for a scenario with an open client");
    scenario.bounds = read_bounds(*bounds);
  }
  link_scripts(client_scripts, read_scripts(sections.find("tasks"), /*may_be_open=*/false),
               scenario);
  if (const Field* faults = sections.find("faults"))
    scenario.faults = read_faults(*faults, scenario.pool);
  if (const Field* expect = sections.find("expect"))
    scenario.expect = read_expectation(*expect, scenario);
  return scenario;
}

Scenario load(const std::filesystem::path& file) {
  return parse(support::read_file(file, max_file_bytes), file);
}

} // namespace ctlpool::scenario
