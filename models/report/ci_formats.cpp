#include "report/ci_formats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

#include "report/table.hpp"
#include "run/json.hpp"

namespace ctlpool::report {
namespace {

void set(pugi::xml_node node, const char* attribute, std::string_view value) {
  node.append_attribute(attribute) = run::printable(value).c_str();
}

void set_time(pugi::xml_node node, double seconds) {
  set(node, "time", fmt::format("{:.3f}", seconds));
}

void set_totals(pugi::xml_node node, std::span<const run::Record> records) {
  set(node, "name", "ctlpool");
  node.append_attribute("tests") = records.size();
  node.append_attribute("failures") =
      std::ranges::count(records, run::Status::failed, &run::Record::status);
  node.append_attribute("errors") =
      std::ranges::count(records, run::Status::incomplete, &run::Record::status);
  double seconds = 0;
  for (const run::Record& record : records) seconds += record.result.seconds;
  set_time(node, seconds);
}

void add_case(pugi::xml_node suite, const run::Record& record) {
  const run::Result& result = record.result;
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "name", result.scenario);
  set(test, "classname", fmt::format("ctlpool.{}.{}", result.variant, name_of(result.engine)));
  set_time(test, result.seconds);
  const char* const kind = record.status == run::Status::failed ? "failure" : "error";
  pugi::xml_node body =
      test.append_child(record.status == run::Status::passed ? "system-out" : kind);
  if (record.status != run::Status::passed) {
    set(body, "message", record.reason);
    set(body, "type",
        result.violation ? name_of(result.violation->property) : name_of(result.verdict));
  }
  body.text() = run::printable(table_head() + table_row(record) + details(record)).c_str();
}

std::string percent_encoded(const std::string& text, std::string_view special) {
  std::string encoded;
  for (const char c : run::printable(text)) {
    if (special.find(c) == std::string_view::npos) encoded += c;
    else encoded += fmt::format("%{:02X}", static_cast<int>(c));
  }
  return encoded;
}

} // namespace

std::string to_junit(std::span<const run::Record> records) {
  pugi::xml_document document;
  pugi::xml_node suites = document.append_child("testsuites");
  const pugi::xml_node suite = suites.append_child("testsuite");
  set_totals(suites, records);
  set_totals(suite, records);
  for (const run::Record& record : records) add_case(suite, record);
  std::ostringstream text;
  document.save(text, "  ");
  return text.str();
}

std::string github_annotation(const std::string& file, std::size_t line, const std::string& title,
                              const std::string& message) {
  constexpr std::string_view in_property = "%\n:,";
  const std::string place =
      file.empty() ? ""
                   : fmt::format("file={},line={},", percent_encoded(file, in_property),
                                 std::max<std::size_t>(line, 1));
  return fmt::format("::error {}title={}::{}\n", place, percent_encoded(title, in_property),
                     percent_encoded(message, "%\n"));
}

// The runner takes a line for a command if it starts with two colons after any space, or holds
// `##[`. It compares text by culture, so characters outside ASCII may count for nothing.
std::string without_workflow_commands(std::string_view text) {
  std::string harmless;
  bool starts_line = true;
  int hashes = 0;
  for (const char c : text) {
    if ((c == ':' && starts_line) || (c == '[' && hashes >= 2))
      harmless += fmt::format("\\u{:04X}", static_cast<int>(c));
    else harmless += c;
    if (static_cast<unsigned char>(c) >= 0x80) continue;
    starts_line = c == '\n' || c == '\r' || (starts_line && c <= ' ');
    hashes = c == '#' ? hashes + 1 : 0;
  }
  return harmless;
}

} // namespace ctlpool::report
