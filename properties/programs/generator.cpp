#include "properties/programs/generator.hpp"

#include <algorithm>

#include "properties/programs/idioms.hpp"
#include "properties/programs/interpreter.hpp"
#include "properties/programs/scripts.hpp"

// Programs come in families. A family starts from a few idioms, and takes one edit after another
// for as long as it stays correct. Most edits change one thread, so little has to be compiled.
namespace ctlpool::oracle {
namespace {

constexpr int edits_in_a_family = 48;

constexpr std::size_t fewest_states = 30;
constexpr std::size_t states_worth_a_cut = 700;

class Editor {
public:
  Editor(Dice& dice, Route route) : dice_(dice), idioms_(dice, route) {}

  Program first_program() {
    Program program{.threads = std::vector<Script>(dice_.one_in(4) ? 3 : 2),
                    .main_takes_part = dice_.one_in(3)};
    for (int left = 1 + dice_.below(2); left > 0; --left) add_idiom(program);
    if (dice_.one_in(4)) copy_thread(program);
    for (Script& thread : program.threads) {
      if (!dice_.one_in(4)) thread.push_back({Action::report});
    }
    return program;
  }

  void choose_options(Program& program, Route route) {
    program.observed = dice_.below(1U << 2U * global_cells);
    constexpr std::array<std::optional<int>, 6> limits{0, 1, 2}; // and three without a limit
    const bool has_none = idioms_.needs_notifications() && !dice_.one_in(3);
    program.spurious_wakeups = has_none ? 0 : dice_.one_of(limits);
    program.time_outs_are_progress = route == Route::user || dice_.one_in(2);
  }

  void edit(Program& program, bool must_cut) {
    if (!must_cut && dice_.one_in(8)) return add_idiom(program);
    if (!must_cut && dice_.one_in(24)) return copy_thread(program);
    edit_thread(program, dice_.below(program.threads.size()), [&](Script& thread) {
      const std::vector<Script*> scripts = scripts_in(thread);
      Script& script = dice_.one_in(2) ? thread : *dice_.one_of(scripts);
      if (must_cut || dice_.one_in(2)) change(script, must_cut);
      else insert(script, dice_.one_in(4) ? idioms_.any().one : idioms_.access());
    });
  }

private:
  /// Like threads mostly stay alike.
  template <class Edit> void edit_thread(Program& program, int thread, Edit edit) {
    const Script before = program.threads[thread];
    edit(program.threads[thread]);
    const Script after = program.threads[thread];
    if (!before.empty() && !dice_.one_in(6)) std::ranges::replace(program.threads, before, after);
  }

  void insert(Script& script, const Script& more) {
    const int place = dice_.one_in(3) ? std::ssize(script) : dice_.below(script.size() + 1);
    script.insert(script.begin() + place, more.begin(), more.end());
  }

  void add_idiom(Program& program) {
    const Idiom idiom = idioms_.any();
    const int count = static_cast<int>(program.threads.size());
    const int one = dice_.below(count);
    const int other = (one + 1 + dice_.below(count - 1)) % count;
    const auto add = [&](Script& script, const Script& more) {
      script.insert(dice_.one_in(2) ? script.begin() : script.end(), more.begin(), more.end());
    };
    edit_thread(program, one, [&](Script& script) { add(script, idiom.one); });
    edit_thread(program, other, [&](Script& script) { add(script, idiom.other); });
    if (program.before.empty()) program.before = idiom.before;
    program.after.insert(program.after.end(), idiom.after.begin(), idiom.after.end());
  }

  void copy_thread(Program& program) {
    const Script copy = dice_.one_of(program.threads);
    if (program.threads.size() < most_first_threads && dice_.one_in(2))
      program.threads.push_back(copy);
    else dice_.one_of(program.threads) = copy;
  }

  void change(Script& script, bool must_cut) {
    if (script.empty()) return;
    const auto place = script.begin() + dice_.below(script.size());
    switch (must_cut ? 0 : dice_.below(5)) {
    case 0: script.erase(place); break;
    case 1: // a value that the statement ignores would only make a copy of the program
      if (uses_value(*place)) place->value = (place->value + 1 + dice_.below(2)) % 3;
      break;
    case 2: *place = {.action = Action::branch, .value = dice_.below(2), .first = {*place}}; break;
    default:
      if (place != script.begin()) std::iter_swap(place, place - 1);
    }
  }

  static bool uses_value(const Statement& statement) {
    const Action action = statement.action;
    if (action == Action::check || action == Action::branch || action == Action::loop)
      return statement.test != Test::has_block;
    return action <= Action::count && action != Action::load && action != Action::read;
  }

  Dice& dice_;
  Idioms idioms_;
};

class Generator {
public:
  Generator(std::uint64_t seed, Route route) : dice_(seed), route_(route) {}

  std::vector<Case> run(std::size_t count) {
    while (cases_.size() < count) add_family();
    cases_.resize(count);
    return std::move(cases_);
  }

private:
  void add_family() {
    Editor editor(dice_, route_);
    Program correct = editor.first_program();
    editor.choose_options(correct, route_);
    std::optional<Verdict> verdict = interpret(correct, route_);
    if (!verdict) return;
    if (!verdict->faults.empty()) {
      // An idiom's own fault may be common in random runs, and still be hard for a reduced search.
      if (fits_the_mix(*verdict, dice_.one_in(3) ? 1 : widest_fault))
        cases_.push_back({std::move(correct), std::move(*verdict)});
      return;
    }
    std::size_t states = verdict->states;
    const std::size_t first = cases_.size();
    std::vector<std::vector<Script>> tried{correct.threads};
    for (int left = edits_in_a_family; left > 0; --left) {
      Program program = correct;
      if (cases_.size() > first && !dice_.one_in(3)) borrow_thread(program, first);
      else editor.edit(program, states > states_worth_a_cut);
      if (std::ranges::count(tried, program.threads) != 0) continue;
      tried.push_back(program.threads);
      if (dice_.one_in(2)) editor.choose_options(program, route_);
      verdict = interpret(program, route_);
      if (!verdict || verdict->states < fewest_states || !fits_the_mix(*verdict, widest_fault))
        continue;
      if (verdict->faults.empty()) {
        correct = program;
        states = verdict->states;
      }
      cases_.push_back({std::move(program), std::move(*verdict)});
    }
  }

  /// Takes a thread from an earlier program, mostly of this family. It is compiled already.
  void borrow_thread(Program& program, std::size_t first_of_family) {
    const std::size_t first = dice_.one_in(4) ? 0 : first_of_family;
    Program& lender = cases_[first + dice_.below(cases_.size() - first)].program;
    const int thread = dice_.below(program.threads.size());
    program.threads[thread] = lender.threads[thread % lender.threads.size()];
  }

  /// Keeps the mix near two to one, and counts the program if it is taken.
  bool fits_the_mix(const Verdict& verdict, double widest) {
    constexpr int slack = 24;
    const int balance = balance_ + (verdict.faults.empty() ? 1 : -2);
    if (std::abs(balance) > slack || verdict.share_of_faulty_runs > widest) return false;
    balance_ = balance;
    return true;
  }

  Dice dice_;
  Route route_;
  std::vector<Case> cases_;
  int balance_ = 0;
};

} // namespace

std::vector<Case> generate(std::uint64_t seed, std::size_t count, Route route) {
  return Generator(seed, route).run(count);
}

} // namespace ctlpool::oracle
