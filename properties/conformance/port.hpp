#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "properties/conformance/child.hpp"
#include "properties/protocol/protocol.hpp"

namespace ctlpool::conformance {

/// The port crashed, hung or broke the protocol. The message names the request that it had.
struct PortFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The program under test. After a failure it is killed, and the next request starts it again.
class Port {
public:
  Port(std::vector<std::string> command, std::chrono::duration<double> patience);

  /// Starts it and says hello; send() does so at need. Throws LaunchError or PortFailure.
  void start();

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Requests may be sent ahead of the answers.
  void send(const Request& request);
  /// The answer to the oldest open request. Throws PortFailure.
  Rest receive();
  Rest ask(const Request& request);

  /// Reads the open answers and ignores them, and any failure among them.
  void skip_answers();

  /// The requests since the last "new", one a line: fed to the port, they repeat the run.
  [[nodiscard]] const Names& transcript() const { return transcript_; }

private:
  template <class Answer> Answer read_answer(Answer (*decode)(std::string_view));

  std::vector<std::string> command_;
  std::chrono::duration<double> patience_;
  std::optional<Child> child_;
  std::string name_;
  Names transcript_;
  std::deque<std::string> unanswered_;
};

} // namespace ctlpool::conformance
