#include "engine/cached/search/worker_processes.hpp"

#include <csignal>
#include <exception>
#include <system_error>

#include <sys/wait.h>
#include <unistd.h>

#include "support/system.hpp"

namespace ctlpool::engine::cached {

void WorkerProcesses::start(int count, const std::function<void(int)>& work) {
  for (int worker = 1; worker <= count; ++worker) {
    pid_t child = 0;
    try {
      child = support::fork_tied();
    } catch (const std::system_error&) { // without a process to spare, the search is only slower
      return;
    }
    if (child != 0) {
      processes_.push_back(child);
      continue;
    }
    try {
      work(worker);
    } catch (const std::exception&) { // the first process will run into the same
    }
    _exit(0);
  }
}

void WorkerProcesses::stop() {
  for (const pid_t process : processes_) kill(process, SIGKILL);
  for (const pid_t process : processes_) waitpid(process, nullptr, 0);
  processes_.clear();
}

bool WorkerProcesses::wait() {
  bool all_returned = true;
  for (const pid_t process : processes_) all_returned &= WIFEXITED(support::wait_for(process));
  processes_.clear();
  return all_returned;
}

bool WorkerProcesses::has_lost_one() {
  for (const pid_t process : processes_) {
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(process), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid != 0 && info.si_code != CLD_EXITED) return true;
  }
  return false;
}

} // namespace ctlpool::engine::cached
