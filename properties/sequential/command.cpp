#include "properties/sequential/command.hpp"

namespace ctlpool::sequential {

std::string spell(const Command& command) {
  std::string verb(verb_names.at(static_cast<std::size_t>(command.verb)));
  if (command.verb <= Verb::remove) return verb + " " + task_name(command.argument);
  if (command.verb <= Verb::advance) return verb + " " + std::to_string(command.argument);
  if (command.verb == Verb::core_timeout) return verb + (command.argument != 0 ? " on" : " off");
  if (command.verb == Verb::set_policy)
    return verb + " " + std::string(name_of(static_cast<scenario::Policy>(command.argument)));
  return verb;
}

conformance::Request request_for(const Command& command) {
  if (command.verb == Verb::get || command.verb == Verb::await)
    return conformance::Start{{{waiter_name, {spell(command)}}}};
  return conformance::Step{spell(command)};
}

conformance::NewPool new_pool_for(const Script& script) {
  const Setup& setup = script.setup;
  conformance::NewPool pool = setup.pool;
  for (const Command& command : script.commands) {
    if (command.verb > Verb::submit) continue;
    const std::string name = task_name(command.argument);
    const Traits& traits = setup.tasks.at(command.argument);
    conformance::Names& steps = pool.tasks[name] = {"hold " + name};
    if (traits.interrupts_itself) steps.emplace_back("interrupt_self");
    if (traits.throws) steps.emplace_back("throw");
    if (traits.before_execute_throws) pool.fail.push_back("before " + name);
    if (traits.after_execute_throws) pool.fail.push_back("after " + name);
  }
  for (const int call : setup.factory_throws)
    pool.fail.push_back("factory " + std::to_string(call));
  for (const int call : setup.factory_yields_nothing)
    pool.no_thread.push_back("factory " + std::to_string(call));
  if (setup.terminated_throws) pool.fail.emplace_back("terminated");
  return pool;
}

} // namespace ctlpool::sequential
