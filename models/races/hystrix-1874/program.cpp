#include <cassert>
#include <ctlpool/ctlpool.hpp>

int main(int argument_count, char** /*arguments*/) {
  const bool is_corrected = argument_count > 1;
  auto commands = ctlpool::fixed_thread_pool(1);

  const auto apply_configuration = [&](int threads) {
    if (is_corrected) return commands.resize(threads, threads);
    commands.set_core_pool_size(threads);
    commands.set_maximum_pool_size(threads);
  };
  commands.execute([] {});
  apply_configuration(2);
  assert(commands.core_pool_size() == 2 && commands.maximum_pool_size() == 2);
  apply_configuration(1);
}
