#include "cli/options.hpp"

namespace ctlpool::cli {
namespace {

class Build final : public Command {
public:
  void declare(Syntax& syntax) override { declare_model_options(syntax, model_); }

  int run() override {
    const support::Layout layout = support::Layout::of_this_program();
    print(builder::build_model(model_.variant(layout), model_.engine, layout).string() + "\n");
    return run::exit_passed;
  }

private:
  run::ModelChoice model_;
};

const bool registered = add_command<Build>("build", "Compile a model ahead of use; print its path");

} // namespace
} // namespace ctlpool::cli
