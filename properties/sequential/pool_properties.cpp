#include "properties/ports/native/native_port.hpp"
#include "properties/sequential/model.hpp"
#include "properties/sequential/property.hpp"

namespace ctlpool::sequential {
namespace {

class PoolCommand : public rc::state::Command<Model, native_port::NativePort> {
public:
  explicit PoolCommand(const Model& model) : command_(pick_command(model.likely_state(), pick)) {}

  void checkPreconditions(const Model& model) const override {
    RC_PRE(Model(model).apply(command_));
  }
  void apply(Model& model) const override { model.apply(command_); }

  void run(const Model& model, Sut& pool) const override {
    const conformance::Names differences =
        conformance::differences(nextState(model).rest(), pool.serve(request_for(command_)));
    for (const std::string& line : differences) RC_LOG(line);
    RC_ASSERT(differences.empty());
  }

  void show(std::ostream& out) const override { out << spell(command_); }

private:
  sequential::Command command_;
};

/// The native pool, with gated tasks and a virtual clock, does what the model says.
void pool_follows_the_model() {
  Script script{.setup = *rc::gen::exec([] { return pick_setup(pick); })};
  for (int task = 0; task < task_count; ++task) script.commands.push_back({Verb::execute, task});
  native_port::NativePort pool;
  pool.serve(new_pool_for(script));
  RC_TAG(std::string(name_of(script.setup.pool.queue)),
         std::string(name_of(script.setup.pool.policy)));
  check_commands<PoolCommand>(Model(script.setup), pool);
}

const bool added = add_property("pool", pool_follows_the_model);

} // namespace

/// RapidCheck finds this by the argument's namespace.
void showValue(const Setup& setup, std::ostream& out) {
  Script script{.setup = setup};
  for (int task = 0; task < task_count; ++task) {
    if (setup.tasks.at(task) != Traits()) script.commands.push_back({Verb::execute, task});
  }
  out << encode(conformance::Request(new_pool_for(script)));
}

} // namespace ctlpool::sequential
