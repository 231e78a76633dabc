#include <ctlpool/ctlpool.hpp>
#include <semaphore>

int main(int argument_count, char** /*arguments*/) {
  const bool is_corrected = argument_count > 1;

  // There are as many permits as workers, so a rejection seems impossible.
  std::counting_semaphore<1> permits(1);
  ctlpool::ThreadPoolExecutor listeners(
      {.work_queue = is_corrected ? ctlpool::array_queue(1) : ctlpool::synchronous_queue()});
  for (int message = 0; message < 3; ++message) {
    permits.acquire();
    listeners.execute([&] { permits.release(); });
  }
}
