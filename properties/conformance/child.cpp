#include "properties/conformance/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "properties/protocol/protocol.hpp"
#include "support/stopwatch.hpp"

namespace ctlpool::conformance {
namespace {

constexpr int exit_check_milliseconds = 20;

} // namespace

Child::Child(const std::vector<std::string>& command) {
  if (fcntl(input_.writer.get(), F_SETFL, O_NONBLOCK) != 0) support::throw_errno("set up a pipe");
  start_keeper();
  try {
    spawn(command);
  } catch (...) {
    kill_group();
    throw;
  }
}

Child::~Child() { kill_group(); }

/// The keeper leads the group, and kills it once this process is gone, which ends its read. So it
/// must outlive this process, unlike a child of support::fork_tied().
void Child::start_keeper() {
  keeper_ = fork();
  if (keeper_ < 0) support::throw_errno("start a process");
  if (keeper_ > 0) {
    setpgid(keeper_, keeper_); // on both sides, since either may run first
    return;
  }
  if (setpgid(0, 0) != 0) _exit(1);
  dup2(lifeline_.reader.get(), STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  char nothing = 0;
  while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR) {
  }
  kill(-getpid(), SIGKILL);
  _exit(1);
}

void Child::spawn(const std::vector<std::string>& command) {
  const std::vector<char*> arguments = support::argument_list(command);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input_.reader.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output_.writer.get(), STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, keeper_);
  pid_t child = -1;
  const int error =
      posix_spawnp(&child, command.at(0).c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw LaunchError(fmt::format("cannot run {}: {}", excerpt(command[0]), std::strerror(error)));
  child_ = child;
}

void Child::kill_group() {
  kill(-keeper_, SIGKILL);
  if (child_ > 0) support::kill_and_reap(child_); // it may have left the group
  support::kill_and_reap(keeper_);
}

void Child::send(std::string_view line) { (unsent_ += line) += '\n'; }

/// Returns whether any bytes moved.
bool Child::exchange_bytes() {
  if (!unsent_.empty()) {
    const ssize_t written = write(input_.writer.get(), unsent_.data(), unsent_.size());
    if (written > 0) unsent_.erase(0, static_cast<std::size_t>(written));
  }
  std::array<pollfd, 2> ends{
      {{output_.reader.get(), POLLIN, 0}, {input_.writer.get(), POLLOUT, 0}}};
  if (poll(ends.data(), unsent_.empty() ? 1 : 2, exit_check_milliseconds) <= 0) return false;
  return ends[0].revents == 0 || output_.reader.read_more(unread_);
}

/// Empty while it runs. It is not reaped, so that its id stays ours until we kill it.
std::string Child::describe_exit() const {
  siginfo_t end{};
  waitid(P_PID, static_cast<id_t>(child_), &end, WEXITED | WNOHANG | WNOWAIT);
  if (end.si_pid == 0) return "";
  if (end.si_code == CLD_EXITED) return fmt::format("exited with status {}", end.si_status);
  return fmt::format("was killed by signal {} ({})", end.si_status, strsignal(end.si_status));
}

std::string Child::receive(std::chrono::duration<double> patience, std::size_t longest) {
  const support::Stopwatch stopwatch;
  const auto after_part = [this] {
    return unread_.empty() ? "" : ", after the unfinished line " + excerpt(unread_);
  };
  for (std::string exit;;) {
    unread_.erase(0, unread_.find_first_not_of(" \t\r\n"));
    const std::size_t end = unread_.find('\n');
    if (std::min(end, unread_.size()) > longest)
      throw ChildError(
          fmt::format("printed a line of more than {} bytes: {}", longest, excerpt(unread_)));
    if (end != std::string::npos) {
      std::string line = unread_.substr(0, end);
      unread_.erase(0, end + 1);
      return line;
    }
    if (stopwatch.seconds() > patience.count() && exit.empty())
      throw ChildError(fmt::format("gave no answer within {} s{}", patience.count(), after_part()));
    const bool moved = exchange_bytes();
    // One more read follows the exit, for what the child wrote just before it.
    if (!exit.empty() && unread_.find('\n') == std::string::npos)
      throw ChildError(exit + after_part());
    if (!moved) exit = describe_exit();
    else exit.clear();
  }
}

} // namespace ctlpool::conformance
