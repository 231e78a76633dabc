#include "program/test_list.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <sstream>
#include <stdexcept>

namespace ctlpool::program {
namespace {

bool matches(const std::string& glob, const TestCase& test) {
  return glob == test.name || fnmatch(glob.c_str(), test.name.c_str(), 0) == 0;
}

bool matches_any(const std::vector<std::string>& globs, const TestCase& test) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return matches(glob, test); });
}

std::string first_names(const std::vector<TestCase>& tests) {
  constexpr std::size_t most = 5;
  std::string names;
  for (const TestCase& test : std::span(tests).first(std::min(most, tests.size())))
    names += (names.empty() ? "" : ", ") + test.name;
  return tests.size() > most ? fmt::format("{} and {} more", names, tests.size() - most) : names;
}

} // namespace

void TestList::add(const TestCase& test) {
  const auto known = std::ranges::find(cases, test.name, &TestCase::name);
  if (known == cases.end()) cases.push_back(test);
  else known->is_disabled = known->is_disabled && test.is_disabled;
}

Selection select(const std::vector<TestCase>& tests, const std::string& filter) {
  if (std::ranges::count(tests, filter, &TestCase::name) > 0) return {{filter}};
  std::vector<std::string> wanted;
  std::vector<std::string> unwanted;
  std::istringstream globs(filter);
  for (std::string glob; std::getline(globs, glob, ',');) {
    if (glob.starts_with('-')) unwanted.push_back(glob.substr(1));
    else wanted.push_back(glob);
  }
  for (const std::string& glob : wanted) {
    if (std::ranges::none_of(tests, [&](const TestCase& test) { return matches(glob, test); }))
      throw std::runtime_error(fmt::format("--filter: no test matches '{}'; the tests are {}", glob,
                                           first_names(tests)));
  }
  Selection selection;
  for (const TestCase& test : tests) {
    if ((!wanted.empty() && !matches_any(wanted, test)) || matches_any(unwanted, test)) continue;
    const bool is_left_out = test.is_disabled && std::ranges::count(wanted, test.name) == 0;
    (is_left_out ? selection.disabled : selection.names).push_back(test.name);
  }
  if (selection.names.empty())
    throw std::runtime_error(selection.disabled.empty()
                                 ? "--filter leaves no test to check"
                                 : "only disabled tests are left; to check one, name it in full "
                                   "with --filter");
  return selection;
}

} // namespace ctlpool::program
