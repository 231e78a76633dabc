#include "cli/reporter.hpp"
#include "report/merge.hpp"
#include "support/folders.hpp"

namespace ctlpool::cli {
namespace {

class Report final : public Command {
public:
  void declare(Syntax& syntax) override {
    syntax.arguments("PATH", /*required=*/true, paths_,
                     "Files with the output of --json, or folders of them");
    reporter_.declare(syntax);
  }

  int run() override {
    for (run::Record& record :
         report::merge_shards(support::expand_folders(paths_, "report", {".json", ".jsonl"})))
      reporter_.add(std::move(record));
    return reporter_.finish();
  }

private:
  std::vector<std::string> paths_;
  Reporter reporter_;
};

const bool registered = add_command<Report>("report", "Merge the JSON of shards into one verdict");

} // namespace
} // namespace ctlpool::cli
