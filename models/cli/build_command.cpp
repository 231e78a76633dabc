#include "cli/options.hpp"

namespace ctlpool::cli {
namespace {

class Build final : public Command {
public:
  void declare(Syntax& syntax) override {
    declare_model_options(syntax, model_);
    syntax.flag("--extended", extended_,
                "The model for scenarios with time-outs, timers, companions or the rarer steps");
  }

  int run() override {
    const support::Layout layout = support::Layout::of_this_program();
    const builder::Recipe recipe = model_recipe(model_.variant(layout), model_.engine, layout);
    print(compile(extended_ ? extended(recipe) : recipe, layout).string() + "\n");
    return run::exit_passed;
  }

private:
  run::ModelChoice model_;
  bool extended_ = false;
};

const bool registered = add_command<Build>("build", "Compile a model ahead of use; print its path");

} // namespace
} // namespace ctlpool::cli
