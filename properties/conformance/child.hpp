#pragma once

#include <sys/types.h>

#include <chrono>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "support/system.hpp"

namespace ctlpool::conformance {

/// The child gave no line. The message says what it did instead: "was killed by ...".
struct ChildError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The command cannot be run at all.
struct LaunchError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A program that is spoken to in lines. It and all that it starts form a process group, which is
/// killed when this object goes or this process dies, in whatever way.
class Child {
public:
  explicit Child(const std::vector<std::string>& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Never blocks: the line goes out while receive() waits.
  void send(std::string_view line);

  /// The next line that is not blank. Throws ChildError.
  std::string receive(std::chrono::duration<double> patience, std::size_t longest);

private:
  void start_keeper();
  void spawn(const std::vector<std::string>& command);
  void kill_group();
  bool exchange_bytes();
  [[nodiscard]] std::string describe_exit() const;

  // We keep our copy of each end. So a write raises no SIGPIPE, and the end of the child is told
  // by waitid(), which a grandchild that holds the pipe cannot delay.
  support::Pipe input_;
  support::Pipe output_;
  support::Pipe lifeline_;
  pid_t keeper_ = -1;
  pid_t child_ = -1;
  std::string unsent_;
  std::string unread_;
};

} // namespace ctlpool::conformance
