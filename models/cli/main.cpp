#include <iostream>

int main() {
  std::cerr << "ctlpool: no command is built in\n";
  return 2;
}
