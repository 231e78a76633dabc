// Containers, streams, exceptions and coroutines on several threads.
#include <atomic>
#include <coroutine>
#include <cstdio>
#include <deque>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <sstream>
#include <unordered_map>
#include <vector>

#include "cases.h"
#include "together.hpp"

std::mutex mutex;
std::atomic<int> flag = 0;
int data = 0;

CASE(containers) { // verified
  std::map<int, std::string> names;
  std::unordered_map<std::string, int> numbers;
  std::list<int> list;
  std::deque<int> queue;
  twice([&] {
    for (int round = 0; round < 3; ++round) {
      const std::lock_guard lock(mutex);
      const int number = data++ * 5 % 6;
      numbers[names[number] = std::to_string(number)] = number;
      list.push_back(number);
      queue.push_front(number);
    }
  });
  names.erase(3);
  std::string forwards;
  std::string backwards;
  for (const auto& [number, name] : names) forwards += name;
  for (auto at = names.rbegin(); at != names.rend(); ++at) backwards += at->second;
  assert(forwards == "01245" && backwards == "54210" && numbers.at("4") == std::stoi("4"));
  list.sort();
  list.reverse();
  assert(list.front() == 5 && list.back() == 0 && queue.back() == 0);
}

CASE(set_without_a_lock) { // no-data-race
  std::set<int> numbers{2};
  together([&] { numbers.insert(1); },
           [&] {
             assert(numbers.contains(2)); // here
           });
}

CASE(prints) { // verified
  std::ostringstream log;
  twice([&] {
    std::cout << "{" << std::setw(4) << std::hex << 17 << std::endl;
    std::fprintf(stderr, "%s %d\n", "text", 1);
    std::printf("}\n");
    const std::lock_guard lock(mutex);
    log << ++data << " and a longer text ";
  });
  assert(std::to_string(data + 0.5) == "2.500000");
  assert(log.str() == "1 and a longer text 2 and a longer text ");
}

CASE(string_stream_without_a_lock) { // no-data-race
  std::ostringstream log;
  twice([&] {
    log << 1; // here
  });
}

CASE(text_of_a_stream_is_taken_during_output) { // no-data-race
  std::ostringstream log;
  together([&] { log << 1; },
           [&] {
             static_cast<void>(log.str()); // here
           });
}

CASE(state_of_a_stream_is_tested_during_input) { // no-data-race
  std::istringstream in("1");
  together([&] { in >> data; },
           [&] {
             static_cast<void>(in.eof()); // here
           });
}

CASE(exceptions_on_two_threads) { // verified
  twice([] {
    const int own = flag++;
    try {
      try {
        throw std::runtime_error(std::to_string(own));
      } catch (...) {
        ++flag;
        throw;
      }
    } catch (const std::exception& error) {
      assert(error.what() == std::to_string(own));
    }
  });
}

struct Job {
  struct promise_type {
    Job get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

struct MoveTo : std::suspend_always {
  std::thread& thread;
  void await_suspend(std::coroutine_handle<> rest) {
    std::thread& owner = thread; // the awaiter ends once the coroutine goes on
    owner = std::thread(rest);
  }
};

CASE(coroutine_changes_threads) { // no-data-race
  static std::thread other;
  []() -> Job {
    co_await MoveTo{{}, other};
    data = 1; // here
  }();
  data = 2; // here
  other.join();
}

CASE(exception_ends_a_thread) { // no-uncaught-exception
  together(
      [] {
        if (flag == 1) data = std::vector<int>().at(0); // here
      },
      [] { flag = 1; });
}
