#pragma once

#include <string>
#include <vector>

// The tests of a program that is written with a test framework.
namespace ctlpool::program {

struct TestCase {
  std::string name;
  bool is_disabled = false;
};

/// What the runs of a search have shown of them.
struct TestList {
  std::vector<TestCase> cases{}; // only if no test was chosen
  bool has_run_a_runner = false;
  bool has_run_the_test = false;

  /// Tests of one name count as one.
  void add(const TestCase& test);
};

struct Selection {
  std::vector<std::string> names{};
  std::vector<std::string> disabled{}; // those that are left out for that reason alone
};

/// `filter` is empty, a test's name, or globs with commas between them, of which those that start
/// with a minus sign exclude. Throws std::runtime_error if a glob that includes matches nothing, or
/// if no test is left.
Selection select(const std::vector<TestCase>& tests, const std::string& filter);

} // namespace ctlpool::program
