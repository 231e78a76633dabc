#include <iostream>
#include <string>

#include "properties/ports/native/native_port.hpp"

int main() try {
  using namespace ctlpool::conformance;
  std::ios::sync_with_stdio(false);
  ctlpool::native_port::NativePort port;
  for (std::string line; std::getline(std::cin, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    const Request request = decode_request(line);
    if (std::holds_alternative<Hello>(request)) std::cout << encode(Greeting{.name = "ctlpool"});
    else std::cout << encode(port.serve(request));
    std::cout << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << "native-port: " << error.what() << '\n';
  return 2;
}
