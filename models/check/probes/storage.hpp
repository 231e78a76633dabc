#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <vector>

#include "check/probes/kit.hpp"
#include "ctlpool/task_heap.hpp"
#include "ctlpool/task_list.hpp"

namespace ctlpool::check {

/// Holds the queues' storage against a sorted list, with more tasks than a script can have. The
/// calls are drawn from a fixed seed.
template <class Shim> class StorageProbe {
public:
  static void long_queues() {
    StorageProbe probe;
    for (const std::size_t length : {6, 9, 6, 14, 9, 14, 30, 6, 9, 270, 14}) {
      while (probe.arrivals_.size() < length) probe.draw(4) == 0 ? probe.shrink() : probe.push();
      probe.compare();
      while (!probe.arrivals_.empty()) probe.draw(6) == 0 ? probe.push() : probe.shrink();
      probe.compare();
    }
    probe.outgrow_the_spare_blocks();
  }

private:
  struct Arrival {
    TaskId id;
    std::int64_t key;
    detail::Ticket ticket;
  };

  static void nothing() {}
  static void agree(bool holds) {
    if (!holds) ProbeKit<Shim>::claim(false, "a long queue keeps its tasks and their order");
  }

  std::size_t draw(std::size_t choices) { return random_() % choices; }

  void push() {
    Arrival arrival{TaskId{++last_id_}, static_cast<std::int64_t>(draw(4)), {}};
    Task in_list(nothing, arrival.id);
    Task in_heap(nothing, arrival.id);
    list_.push(in_list);
    heap_.push(in_heap, arrival.key, arrival.ticket);
    arrivals_.push_back(arrival);
  }

  void shrink() {
    if (arrivals_.empty()) return;
    const std::size_t way = draw(3 * arrivals_.size() + 6);
    if (way == 0) return purge();
    const auto leaver = way % 3 == 0   ? arrivals_.begin()
                        : way % 3 == 1 ? std::ranges::min_element(arrivals_, {}, &Arrival::key)
                                       : arrivals_.begin() + draw(arrivals_.size());
    const TaskId id = leaver->id;
    agree((way % 3 == 0 ? list_.pop() : list_.extract(id)).id() == id);
    agree((way % 3 == 1 ? heap_.pop() : heap_.extract(id, leaver->ticket)).id() == id);
    agree(!heap_.extract(id, leaver->ticket) && (arrivals_.size() > 9 || !heap_.extract(id)));
    arrivals_.erase(leaver);
  }

  static bool is_purged(TaskId id) { return static_cast<std::uint64_t>(id) % 16 < 5; }

  void purge() {
    const std::size_t count =
        std::erase_if(arrivals_, [](Arrival one) { return is_purged(one.id); });
    agree(list_.extract_if([](Task& task) { return is_purged(task.id()); }).size() == count);
    agree(heap_.extract_if([](Task& task, auto, auto) { return is_purged(task.id()); }).size() ==
          count);
  }

  void outgrow_the_spare_blocks() {
    constexpr std::uint64_t length = 2000;
    for (std::uint64_t id = 1; id <= length; ++id) {
      Task task(nothing, TaskId{id});
      list_.push(task);
    }
    for (std::uint64_t id = 1; id <= length; ++id) agree(list_.pop().id() == TaskId{id});
    for (int round = 0; round < 2; ++round) { // the one block that is left must stay
      push();
      agree(list_.extract(arrivals_.back().id).id() == arrivals_.back().id);
    }
  }

  void compare() {
    agree(std::ranges::equal(list_.ids(), arrivals_, {}, {}, &Arrival::id));
    agree(list_.size() == arrivals_.size() && heap_.size() == arrivals_.size());
  }

  std::minstd_rand random_{1};
  std::uint64_t last_id_ = 0;
  std::vector<Arrival> arrivals_; // oldest first
  detail::TaskList list_{4};
  detail::TaskHeap<std::int64_t> heap_;
};

} // namespace ctlpool::check
