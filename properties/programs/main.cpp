#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>

#include "properties/programs/checker.hpp"
#include "properties/programs/comparison.hpp"
#include "properties/programs/shrinks.hpp"
#include "properties/programs/source.hpp"
#include "run/record.hpp"
#include "support/system.hpp"

// The property that the cached engine and a plain interpreter agree on every generated program.
// A RapidCheck case is one build of many programs. See docs/oracle.md.
namespace ctlpool::oracle {
namespace {

namespace fs = std::filesystem;

constexpr const char* usage = "usage: program-properties user|model PROGRAMS_IN_A_BUILD "
                              "whole,memo,audit,workers shrink|first|count FAILURE.c";

/// What follows a disagreement.
enum class Mode : std::uint8_t { shrink, first, count };

struct Build {
  std::uint64_t seed = 0;
  std::optional<Program> to_shrink{}; // if so, the build holds its shrinks instead
};

[[maybe_unused]] void showValue(const Build& build, std::ostream& out) {
  out << "the build with seed " << build.seed;
}

class Property {
public:
  Property(Route route, std::size_t size, std::vector<Way> ways, Mode mode)
      : route_(route), size_(size), ways_(std::move(ways)), mode_(mode) {}

  bool holds() {
    return rc::check("the checker and the interpreter agree", [this] { test(*any_build()); }) &&
           !smallest_;
  }

  void print_mix() const {
    fmt::print("{} programs, with {} states on average:", programs_,
               states_ / std::max<std::size_t>(programs_, 1));
    for (const auto& [kind, count] : mix_) fmt::print(" {} {},", count, kind);
    fmt::print(" {} with only narrow faults; {} disagreements\n", narrow_, disagreements_);
  }

  void save_counterexample(const fs::path& file) const {
    if (!smallest_) return;
    const auto& [program, disagreement] = *smallest_;
    std::string command = fmt::format("ctlpool check {} --jobs {} --allocation-failures never",
                                      file.string(), disagreement.way == Way::workers ? 2 : 1);
    if (disagreement.way == Way::memo || disagreement.way == Way::audit) command += " --audit";
    if (program.spurious_wakeups)
      command += fmt::format(" --spurious-wakeups {}", *program.spurious_wakeups);
    const std::string origin = route_ == Route::user
                                   ? "As a user's program"
                                   : fmt::format("As a model whose time-outs are{} progress",
                                                 program.time_outs_are_progress ? "" : " no");
    const std::string heading =
        fmt::format("// {}: {}.\n// {}\n", origin, disagreement.account, command);
    support::write_atomically(file, heading + '\n' +
                                        source_alone(program, disagreement.disputed, harness_));
    fmt::print("{}", heading);
  }

private:
  /// A build that fails has one shrink: the build of all the shrinks of the program that failed.
  rc::Gen<Build> any_build() {
    const auto seeds = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
    const auto fresh = rc::gen::map(seeds, [](std::uint64_t seed) { return Build{seed}; });
    return rc::gen::shrink(rc::gen::noShrink(fresh), [this](const Build& failed) {
      if (mode_ != Mode::shrink || !smallest_) return rc::Seq<Build>();
      return rc::seq::just(Build{failed.seed, smallest_->first});
    });
  }

  void test(const Build& tested) {
    const std::vector<Case> cases = tested.to_shrink ? shrinks_of(*tested.to_shrink, route_)
                                                     : generate(tested.seed, size_, route_);
    if (cases.empty()) return;
    const bool is_new = mode_ == Mode::count || !smallest_; // RapidCheck repeats a failure
    if (is_new) tally(cases);
    const fs::path module = build(source_of(cases, route_, harness_), route_, layout_);
    for (std::size_t first = 0;
         const std::optional<Disagreement> found = compare(cases, first, module, route_, ways_);
         first = found->index + 1) {
      smallest_ = {cases[found->index].program, *found};
      if (is_new) {
        ++disagreements_;
        fmt::print("Program {}, searched as `{}`: {}\n",
                   programs_ - cases.size() + found->index + 1,
                   way_names.at(static_cast<std::size_t>(found->way)), found->account);
      }
      if (mode_ != Mode::count) RC_FAIL(found->account);
    }
  }

  void tally(std::span<const Case> cases) {
    for (const Case& one : cases) {
      ++programs_;
      states_ += one.expected.states;
      if (one.expected.faults.empty()) ++mix_["correct"];
      else if (one.expected.share_of_faulty_runs <= widest_fault) ++narrow_;
      for (const Fault fault : one.expected.faults) ++mix_[name_of(fault)];
    }
  }

  Route route_;
  std::size_t size_;
  std::vector<Way> ways_;
  Mode mode_;
  support::Layout layout_ = support::Layout::of_this_program();
  fs::path harness_ = fs::canonical(layout_.source() / "models") / "../properties/programs/harness";
  std::optional<std::pair<Program, Disagreement>> smallest_;
  std::size_t programs_ = 0;
  std::size_t states_ = 0;
  std::size_t narrow_ = 0;
  std::size_t disagreements_ = 0;
  std::map<std::string_view, std::size_t> mix_;
};

std::vector<Way> ways_in(const std::string& list) {
  std::vector<Way> ways;
  std::istringstream names(list);
  for (std::string name; std::getline(names, name, ',');) {
    const auto* const known = std::ranges::find(way_names, name);
    if (known == way_names.end()) throw std::runtime_error(usage);
    ways.push_back(static_cast<Way>(known - way_names.begin()));
  }
  if (ways.empty()) throw std::runtime_error(usage);
  return ways;
}

int run(const std::vector<std::string>& words) {
  const std::map<std::string, Route> routes{{"user", Route::user}, {"model", Route::model}};
  const std::map<std::string, Mode> modes{
      {"shrink", Mode::shrink}, {"first", Mode::first}, {"count", Mode::count}};
  if (words.size() != 5 || !routes.contains(words[0]) || std::atoi(words[1].c_str()) < 1 ||
      !modes.contains(words[3]))
    throw std::runtime_error(usage);
  Property property(routes.at(words[0]), std::stoi(words[1]), ways_in(words[2]),
                    modes.at(words[3]));
  const bool holds = property.holds();
  property.print_mix();
  property.save_counterexample(words[4]);
  return holds ? run::exit_passed : run::exit_failed;
}

} // namespace
} // namespace ctlpool::oracle

int main(int argc, char** argv) try {
  return ctlpool::oracle::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return ctlpool::run::exit_bad_input;
}
