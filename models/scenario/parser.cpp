#include "scenario/parser.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <climits>
#include <initializer_list>

#include "scenario/scripts.hpp"

namespace ctlpool::scenario {
namespace {

constexpr std::size_t max_dots = 1000;
constexpr auto expected_verdicts = std::to_array<std::string_view>({"verified", "violated"});

/// A value, with the key and the line that a message about it needs.
struct Field {
  std::string_view key;
  const toml::node* node;
  support::Place place;

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw support::InputError(place, fmt::format("{} must be {}", support::quote(key), wanted));
  }

  [[nodiscard]] int integer(int least, int most) const {
    const auto* const number = node->as_integer();
    if (number == nullptr || number->get() < least || number->get() > most)
      refuse(fmt::format("a whole number from {} to {}, without quotes", least, most));
    return static_cast<int>(number->get());
  }

  [[nodiscard]] bool boolean() const {
    if (!node->is_boolean()) refuse("true or false, without quotes");
    return node->as_boolean()->get();
  }

  [[nodiscard]] const std::string& text(std::string_view wanted) const {
    if (!node->is_string()) refuse(wanted);
    return node->as_string()->get();
  }

  template <class Enum>
  [[nodiscard]] Enum keyword(std::string_view kind, support::Words names) const {
    const std::string wanted = fmt::format("one of \"{}\"", fmt::join(names, "\", \""));
    return static_cast<Enum>(support::require_keyword(kind, text(wanted), names, place));
  }

  [[nodiscard]] std::vector<Field> elements(std::string_view wanted) const {
    if (!node->is_array()) refuse(wanted);
    std::vector<Field> fields;
    for (const toml::node& element : *node->as_array())
      fields.push_back({key, &element, {place.file, element.source().begin.line}});
    return fields;
  }

  /// In the order of the file.
  [[nodiscard]] std::vector<Field> entries(std::string_view wanted = "a table") const {
    if (!node->is_table()) refuse(wanted);
    std::vector<Field> fields;
    for (const auto& [name, value] : *node->as_table())
      fields.push_back({name.str(), &value, {place.file, name.source().begin.line}});
    std::ranges::sort(fields, [](const Field& left, const Field& right) {
      return left.node->source().begin < right.node->source().begin;
    });
    return fields;
  }
};

/// A table whose keys are keywords.
class Section {
public:
  Section(const Field& table, std::string_view kind, std::initializer_list<std::string_view> keys)
      : place_(table.place) {
    const support::Words known(keys.begin(), keys.size());
    for (const Field& field : table.entries()) {
      const std::string_view key =
          known[support::require_keyword(kind, field.key, known, field.place)];
      if (!fields_.emplace(key, field).second)
        throw support::InputError(field.place, fmt::format("'{}' is given twice", key));
    }
  }

  [[nodiscard]] const Field* find(std::string_view key) const {
    const auto found = fields_.find(key);
    return found == fields_.end() ? nullptr : &found->second;
  }

  [[nodiscard]] const Field& require(std::string_view key, const std::string& complaint) const {
    if (const Field* field = find(key)) return *field;
    throw support::InputError(place_, complaint);
  }

private:
  support::Place place_;
  std::map<std::string_view, Field> fields_;
};

PoolSettings read_pool(const Field& table) {
  const Section section(
      table, "[pool] key",
      {"core", "max", "queue", "capacity", "policy", "keep_alive", "core_timeout"});
  PoolSettings pool;
  const Field& core = section.require("core", "[pool] needs 'core', the core pool size");
  pool.core = core.integer(0, max_pool_size);
  pool.max =
      section.require("max", "[pool] needs 'max', the maximum pool size").integer(1, max_pool_size);
  if (pool.core > pool.max)
    throw support::InputError(core.place,
                              fmt::format("core ({}) is above max ({})", pool.core, pool.max));
  if (const Field* queue = section.find("queue"))
    pool.queue = queue->keyword<QueueKind>("queue", queue_names);
  if (const Field* capacity = section.find("capacity")) {
    if (pool.queue == QueueKind::synchronous)
      throw support::InputError(capacity->place, "a synchronous queue has no capacity");
    pool.capacity = capacity->integer(1, INT_MAX);
  } else if (pool.queue == QueueKind::array) {
    throw support::InputError(section.find("queue")->place, "an array queue needs a 'capacity'");
  }
  if (const Field* policy = section.find("policy"))
    pool.policy = policy->keyword<Policy>("policy", policy_names);
  if (const Field* field = section.find("keep_alive")) pool.keep_alive = field->boolean();
  if (const Field* field = section.find("core_timeout")) pool.core_timeout = field->boolean();
  return pool;
}

Faults read_faults(const Field& table) {
  const Section section(table, "[faults] key", {"thread_start", "spurious_wakeup"});
  const auto count = [&](std::string_view key) {
    const Field* const field = section.find(key);
    return field == nullptr ? 0 : field->integer(0, max_faults);
  };
  return {.thread_start = count("thread_start"), .spurious_wakeup = count("spurious_wakeup")};
}

std::vector<WrittenScript> read_scripts(const Field* table) {
  constexpr std::string_view wanted = R"(a list of steps, such as ["execute a", "shutdown"])";
  std::vector<WrittenScript> scripts;
  if (table == nullptr) return scripts;
  for (const Field& entry : table->entries()) {
    scripts.push_back({std::string(entry.key), entry.place});
    for (const Field& step : entry.elements(wanted))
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

Expectation read_expectation(const Field& table, const Scenario& scenario) {
  const Section section(table, "[expect] key", {"verdict", "property", "reaches"});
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
                         {"pool", "clients", "tasks", "faults", "expect"});
  Scenario scenario{.name = std::filesystem::path(file).stem()};
  scenario.pool = read_pool(sections.require("pool", "there is no [pool] section"));
  const Field& clients = sections.require("clients", "there is no [clients] section");
  const std::vector<WrittenScript> client_scripts = read_scripts(&clients);
  if (client_scripts.empty()) throw support::InputError(clients.place, "[clients] lists no client");
  link_scripts(client_scripts, read_scripts(sections.find("tasks")), scenario);
  if (const Field* faults = sections.find("faults")) scenario.faults = read_faults(*faults);
  if (const Field* expect = sections.find("expect"))
    scenario.expect = read_expectation(*expect, scenario);
  return scenario;
}

Scenario load(const std::filesystem::path& file) {
  return parse(support::read_file(file, max_file_bytes), file);
}

} // namespace ctlpool::scenario
