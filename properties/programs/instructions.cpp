#include "properties/programs/instructions.hpp"

#include <algorithm>

namespace ctlpool::oracle {
namespace {

using Kind = Instruction::Kind;

/// A model's thread gives way to others only at such an operation, so each loop needs one.
bool always_synchronises(const Script& script) {
  return std::ranges::any_of(script, [](const Statement& statement) {
    switch (statement.action) {
    case Action::load:
    case Action::exchange:
    case Action::compare_exchange:
    case Action::lock:
    case Action::try_lock:
    case Action::wait:
    case Action::timed_wait:
    case Action::load_link:
    case Action::take_link: return true;
    default: return false;
    }
  });
}

class Assembler {
public:
  explicit Assembler(const Program& program) {
    const int count = static_cast<int>(program.threads.size()) - (program.main_takes_part ? 1 : 0);
    if (count < 0) throw Unfit();
    threads_.resize(1 + count);
    Code main;
    add(main, program.before, false);
    for (int thread = 1; thread <= count; ++thread) main.push_back({Kind::spawn, nullptr, thread});
    main.push_back({Kind::clear_registers});
    if (program.main_takes_part) add(main, program.threads.back(), true);
    for (int thread = 1; thread <= count; ++thread) main.push_back({Kind::join, nullptr, thread});
    main.push_back({Kind::clear_registers});
    finish(0, std::move(main), program.after, true);
    for (int thread = 1; thread <= count; ++thread)
      finish(thread, {}, program.threads[thread - 1], true);
  }

  std::vector<Code> take() { return std::move(threads_); }

private:
  static int end_of(const Code& code) { return static_cast<int>(code.size()); }

  static int append(Code& code, Instruction instruction) {
    code.push_back(instruction);
    return end_of(code) - 1;
  }

  void finish(int thread, Code code, const Script& script, bool may_report) {
    add(code, script, may_report);
    if (append(code, {Kind::end}) > UINT8_MAX) throw Unfit();
    threads_[thread] = std::move(code);
  }

  void add(Code& code, const Script& script, bool may_report) {
    for (const Statement& statement : script) {
      if (statement.action == Action::branch) add_branch(code, statement, may_report);
      else if (statement.action == Action::loop) add_loop(code, statement, may_report);
      else if (statement.action == Action::fork) add_fork(code, statement, may_report);
      else if (statement.action == Action::report && !may_report) throw Unfit();
      else code.push_back({Kind::perform, &statement});
    }
  }

  void add_branch(Code& code, const Statement& branch, bool may_report) {
    const int test = append(code, {Kind::jump_if, &branch});
    add(code, branch.second, may_report);
    const int skip = append(code, {Kind::jump});
    code[test].target = end_of(code);
    add(code, branch.first, may_report);
    code[skip].target = end_of(code);
  }

  void add_loop(Code& code, const Statement& loop, bool may_report) {
    if (!always_synchronises(loop.first) && !always_synchronises(loop.second)) throw Unfit();
    const int start = end_of(code);
    add(code, loop.first, may_report);
    const int test = append(code, {Kind::jump_if, &loop});
    add(code, loop.second, may_report);
    code.push_back({Kind::jump, nullptr, start});
    code[test].target = end_of(code);
  }

  void add_fork(Code& code, const Statement& fork, bool may_report) {
    const int child = static_cast<int>(threads_.size());
    if (child == most_threads) throw Unfit();
    threads_.emplace_back();
    finish(child, {}, fork.first, false);
    code.push_back({Kind::spawn, nullptr, child});
    add(code, fork.second, may_report);
    code.push_back({Kind::join, nullptr, child});
  }

  std::vector<Code> threads_;
};

} // namespace

std::vector<Code> instructions_of(const Program& program) { return Assembler(program).take(); }

} // namespace ctlpool::oracle
