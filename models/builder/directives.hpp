#pragma once

#include <string>
#include <vector>

// What the text of a C or C++ file may ask of the preprocessor. No condition is evaluated and no
// comment is skipped, so there may be more than the compiler acts on.
namespace ctlpool::builder {

struct HeaderName {
  std::string name;
  bool is_quoted = false; // and so looked for beside the file first
};

struct Directives {
  std::vector<HeaderName> included; // by #include and its kin
  std::vector<HeaderName> tested;   // by __has_include and its kin
  bool includes_by_macro = false;
  bool tests_by_macro = false;
};

Directives directives_in(std::string text);

/// The same text, in which each #define of `macro` defines another name instead.
std::string without_definitions(std::string text, const std::string& macro);

} // namespace ctlpool::builder
