// Correct programs in the usual styles of C++, on which no check may raise an alarm.

#include <algorithm>
#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono_literals;

template <class Item> class Channel {
public:
  void send(Item item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    changed_.notify_one();
  }
  Item receive() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !items_.empty(); });
    Item item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
};

CASE(pool_with_futures) { // verified
  Channel<std::function<void()>> tasks;
  const std::jthread worker([&] {
    while (const auto task = tasks.receive()) task();
  });
  const int base = 20;
  const auto task = std::make_shared<std::packaged_task<int()>>([&base] { return base + 1; });
  std::future<int> result = task->get_future();
  tasks.send([task] { (*task)(); });
  tasks.send(nullptr);
  assert(result.get() == 21);
}

CASE(messages_as_variants) { // verified
  enum Signal { stop };
  Channel<std::variant<std::string, Signal>> channel;
  std::string all;
  together(
      [&] {
        for (auto message = channel.receive(); message.index() == 0; message = channel.receive())
          all += std::get<0>(message).c_str();
      },
      [&] {
        channel.send("a text too long to be a short string");
        channel.send(stop);
      });
  assert(all.starts_with("a text"));
}

struct Named {
  virtual ~Named() = default;
  virtual std::string name() const = 0;
};

struct Listener {
  virtual ~Listener() = default;
  virtual bool hear(double level, char unit) = 0;
};

struct Meter final : Named, virtual Listener {
  std::string name() const override { return "meter"; }
  bool hear(double level, char unit) override { return level > 1 && unit == 'V'; }
};

CASE(virtual_calls_and_member_pointers) { // verified
  std::vector<std::unique_ptr<Listener>> listeners;
  listeners.push_back(std::make_unique<Meter>());
  Meter* const none = nullptr;
  listeners.emplace_back(none);
  const auto hear = &Listener::hear;
  for (const auto& listener : listeners) {
    if (const auto* const named = dynamic_cast<const Named*>(listener.get()))
      assert(named->name() == "meter" && ((*listener).*hear)(2, 'V'));
  }
}

CASE(timer_that_is_cancelled) { // verified
  std::promise<void> cancel;
  auto fired = std::async(std::launch::async, [cancelled = cancel.get_future()] {
    const auto deadline = std::chrono::steady_clock::now() + 10ms;
    if (cancelled.wait_until(deadline) == std::future_status::ready) return false;
    assert(std::chrono::steady_clock::now() >= deadline);
    return true;
  });
  cancel.set_value();
  fired.get();
}

CASE(words_are_counted) { // verified
  std::mutex mutex;
  std::unordered_map<std::string, int> counts;
  twice([&] {
    std::istringstream text("b a 123456789012345 b");
    const std::lock_guard lock(mutex);
    for (std::string word; text >> word;) ++counts[word];
  });
  std::ostringstream report;
  for (const auto& [word, count] : std::map(counts.begin(), counts.end())) report << word << count;
  assert(report.str() == "1234567890123452a2b4");
}

static std::optional<int> parse(const std::string& text) {
  try {
    return std::stoi(text);
  } catch (const std::invalid_argument&) {
    return std::nullopt;
  }
}

CASE(grid_is_filled_by_rows) { // verified
  int grid[2][3];
  const auto fill = [&](const int row) {
    const std::array<int, 3> values{parse("3").value(), parse("x").value_or(row), 2};
    std::copy(values.begin(), values.end(), grid[row]);
    std::sort(std::begin(grid[row]), std::end(grid[row]));
  };
  together([&] { fill(0); }, [&] { fill(1); });
  assert(std::count(&grid[0][0], &grid[0][0] + 6, 3) == 2 && grid[1][0] == 1);
}
