#include "contestant.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <stdexcept>
#include <system_error>

namespace ctlpool::bench {
namespace {

constexpr timeval patience{.tv_sec = 60, .tv_usec = 0};

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "no process for a pool");
  return result;
}

} // namespace

Contestant::Contestant(const std::function<void()>& serve) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  checked(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience));
  std::fflush(stdout);
  process_ = checked(fork());
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDIN_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    [&]() noexcept { serve(); }(); // an exception must not unwind into the parent's code
    _exit(1);
  }
  close(ends[1]);
  answers_ = fdopen(ends[0], "r");
}

Contestant::Contestant(Workload workload, Load load)
    : Contestant([&] {
        while (std::getchar() != EOF) {
          fmt::print("{}\n", fmt::join(workload(load), " "));
          std::fflush(stdout);
        }
      }) {}

Contestant::Contestant(const std::string& command, Load load)
    : Contestant([&] {
        const std::string line =
            fmt::format("exec {} {} {} {} {} {} {} {:d} {}", command, load.operations,
                        load.producers, load.workers, load.task_microseconds, load.rate, load.burst,
                        load.is_poisson, static_cast<int>(load.queue));
        execl("/bin/sh", "sh", "-c", line.c_str(), nullptr);
      }) {}

Contestant::~Contestant() {
  kill(process_, SIGKILL);
  waitpid(process_, nullptr, 0);
  std::fclose(answers_);
}

Figures Contestant::run(std::size_t figures) {
  Figures answer(figures);
  bool answered = send(fileno(answers_), "\n", 1, MSG_NOSIGNAL) == 1;
  for (double& figure : answer) answered = answered && std::fscanf(answers_, "%lf", &figure) == 1;
  if (!answered) throw std::runtime_error("a pool failed or hung");
  return answer;
}

} // namespace ctlpool::bench
