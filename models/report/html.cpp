#include "report/html.hpp"

#include <fmt/format.h>

#include "report/sweep_text.hpp"
#include "run/json.hpp"

namespace ctlpool::report {
namespace {

// page/rules.mk makes a string literal of each of these files.
constexpr std::string_view markup =
#include "page.html.inc"
    ;
constexpr std::string_view style =
#include "page.css.inc"
    ;
constexpr std::string_view script =
#include "page.js.inc"
    ;

/// Only "<" can end a script element early, and JSON has it only inside strings.
void append_escaped(std::string& page, std::string_view json) {
  for (const char letter : json) {
    if (letter == '<') page += "\\u003c";
    else page += letter;
  }
}

void append_record(std::string& page, const run::Record& record) {
  page += R"(<script type="application/json">)";
  append_escaped(page, run::to_page_json(record));
  page += "</script>\n";
}

} // namespace

std::string to_html(std::span<const run::Record> records) {
  std::string page = fmt::format("{}<style>\n{}</style>\n", markup, style);
  for (const run::Record& record : records) {
    if (!record.result.sweep) append_record(page, record);
  }
  for (const run::Record& cause : records_by_cause(records)) append_record(page, cause);
  for (const run::Record& size : records_by_size(records)) append_record(page, size);
  page += fmt::format("<script type=\"module\">\n{}</script>\n", script);
  return page;
}

} // namespace ctlpool::report
