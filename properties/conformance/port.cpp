#include "properties/conformance/port.hpp"

#include <fmt/core.h>

#include <utility>

namespace ctlpool::conformance {

Port::Port(std::vector<std::string> command, std::chrono::duration<double> patience)
    : command_(std::move(command)), patience_(patience) {}

template <class Answer> Answer Port::read_answer(Answer (*decode)(std::string_view)) {
  const std::string request = std::move(unanswered_.front());
  unanswered_.pop_front();
  std::string line;
  std::string complaint;
  try {
    line = child_->receive(patience_, max_line_bytes);
    return decode(line);
  } catch (const ChildError& error) {
    complaint = error.what();
  } catch (const ProtocolError& error) {
    complaint = fmt::format("printed {}, but {}", excerpt(line), error.what());
  }
  child_.reset();
  unanswered_.clear();
  throw PortFailure(fmt::format("the port {}\nlast command: {}", complaint, request));
}

void Port::start() {
  child_.emplace(command_);
  child_->send(unanswered_.emplace_back(encode(Request(Hello()))));
  name_ = read_answer(decode_greeting).name;
}

void Port::send(const Request& request) {
  if (!child_) start();
  if (std::holds_alternative<NewPool>(request)) transcript_.clear();
  transcript_.push_back(encode(request));
  child_->send(unanswered_.emplace_back(transcript_.back()));
}

Rest Port::receive() { return read_answer(decode_rest); }

Rest Port::ask(const Request& request) {
  send(request);
  return receive();
}

void Port::skip_answers() try {
  while (!unanswered_.empty()) receive();
} catch (const PortFailure&) { // the port has been killed, and nothing is open any more
}

} // namespace ctlpool::conformance
