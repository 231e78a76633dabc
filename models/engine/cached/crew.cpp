#include "engine/cached/crew.hpp"

#include <cerrno>
#include <csignal>
#include <exception>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ctlpool::engine::cached {

void Crew::hire(int count, const std::function<void(int)>& work) {
  const pid_t leader = getpid();
  for (int member = 1; member <= count; ++member) {
    const pid_t child = fork();
    if (child > 0) members_.push_back(child);
    if (child != 0) continue; // without a process to spare, the search is only slower
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      if (getppid() == leader) work(member);
    } catch (const std::exception&) { // the leader will run into the same
    }
    _exit(0);
  }
}

void Crew::dismiss() {
  for (const pid_t member : members_) kill(member, SIGKILL);
  for (const pid_t member : members_) waitpid(member, nullptr, 0);
  members_.clear();
}

bool Crew::wait() {
  bool all_returned = true;
  for (const pid_t member : members_) {
    int status = 0;
    while (waitpid(member, &status, 0) < 0 && errno == EINTR) {
    }
    all_returned &= WIFEXITED(status);
  }
  members_.clear();
  return all_returned;
}

bool Crew::has_lost_a_member() {
  for (const pid_t member : members_) {
    siginfo_t info{};
    waitid(P_PID, static_cast<id_t>(member), &info, WEXITED | WNOHANG | WNOWAIT);
    if (info.si_pid != 0 && info.si_code != CLD_EXITED) return true;
  }
  return false;
}

} // namespace ctlpool::engine::cached
