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
#include <system_error>

#include "properties/protocol/protocol.hpp"

namespace ctlpool::conformance {
namespace {

constexpr int exit_check_milliseconds = 20;

void check(bool succeeded, const char* call) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), call);
}

void reap(pid_t process) {
  while (process > 0 && waitpid(process, nullptr, 0) < 0 && errno == EINTR) {
  }
}

} // namespace

Child::Pipe::Pipe() {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC) == 0, "pipe");
  reading = ends[0];
  writing = ends[1];
}

Child::Pipe::~Pipe() {
  close(reading);
  close(writing);
}

Child::Child(const std::vector<std::string>& command) {
  check(fcntl(input_.writing, F_SETFL, O_NONBLOCK) == 0, "fcntl");
  start_keeper();
  try {
    spawn(command);
  } catch (...) {
    kill_group();
    throw;
  }
}

Child::~Child() { kill_group(); }

/// The keeper leads the group. Its read ends only when this process is gone.
void Child::start_keeper() {
  keeper_ = fork();
  check(keeper_ >= 0, "fork");
  if (keeper_ > 0) {
    setpgid(keeper_, keeper_); // on both sides, since either may run first
    return;
  }
  if (setpgid(0, 0) != 0) _exit(1);
  dup2(lifeline_.reading, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  char nothing = 0;
  while (read(STDIN_FILENO, &nothing, 1) < 0 && errno == EINTR) {
  }
  kill(-getpid(), SIGKILL);
  _exit(1);
}

void Child::spawn(const std::vector<std::string>& command) {
  std::vector<std::string> words = command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input_.reading, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output_.writing, STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, keeper_);
  pid_t child = -1;
  const int error =
      posix_spawnp(&child, words.at(0).c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0)
    throw LaunchError(fmt::format("cannot run {}: {}", excerpt(words[0]), std::strerror(error)));
  child_ = child;
}

void Child::kill_group() {
  kill(-keeper_, SIGKILL);
  if (child_ > 0) kill(child_, SIGKILL); // it may have left the group
  reap(child_);
  reap(keeper_);
}

void Child::send(std::string_view line) { (unsent_ += line) += '\n'; }

/// Returns whether any bytes moved.
bool Child::exchange_bytes() {
  if (!unsent_.empty()) {
    const ssize_t written = write(input_.writing, unsent_.data(), unsent_.size());
    if (written > 0) unsent_.erase(0, static_cast<std::size_t>(written));
  }
  std::array<pollfd, 2> ends{{{output_.reading, POLLIN, 0}, {input_.writing, POLLOUT, 0}}};
  if (poll(ends.data(), unsent_.empty() ? 1 : 2, exit_check_milliseconds) <= 0) return false;
  if (ends[0].revents == 0) return true;
  std::array<char, 1U << 14U> bytes;
  const ssize_t count = read(output_.reading, bytes.data(), bytes.size());
  if (count > 0) unread_.append(bytes.data(), static_cast<std::size_t>(count));
  return count > 0;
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
  const auto started = std::chrono::steady_clock::now();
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
    if (std::chrono::steady_clock::now() - started > patience && exit.empty())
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
