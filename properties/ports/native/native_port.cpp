#include "properties/ports/native/native_port.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <string>
#include <utility>

#include "ctlpool/executor.hpp"
#include "properties/ports/native/pausing_queue.hpp"

namespace ctlpool::native_port {
namespace {

using conformance::Names;
using conformance::NewPool;
using Executor = BasicThreadPoolExecutor<WatchedShim>;
using Thread = WatchedShim::Thread;
using std::chrono::seconds;

/// What a task or a hook throws on request.
struct Planned {};

std::string spell(bool answer) { return answer ? "true" : "false"; }

template <class Words> std::size_t index_in(const Words& words, std::string_view word) {
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) throw conformance::ProtocolError("unknown name " + std::string(word));
  return static_cast<std::size_t>(found - words.begin());
}

std::unique_ptr<WorkQueue> make_queue(const NewPool& setup) {
  const auto capacity = static_cast<std::size_t>(setup.capacity);
  if (setup.queue == scenario::QueueKind::array) return array_queue<WatchedShim>(capacity);
  if (setup.queue == scenario::QueueKind::synchronous) return synchronous_queue<WatchedShim>();
  return linked_queue<WatchedShim>(capacity > 0 ? capacity : unbounded);
}

} // namespace

/// One pool, its tasks and its clients.
class Session {
public:
  explicit Session(NewPool setup)
      : monitor(setup.pause), setup_(std::move(setup)), handles_(setup_.tasks.size()),
        executor_(options()) {
    for (const auto& task : setup_.tasks) task_names_.push_back(task.first);
  }

  Monitor monitor;

  void start_client(const std::string& name, const Names& steps) {
    std::unique_ptr<Thread> thread = monitor.make_thread(name, [this, name, steps] {
      run_script(steps);
      monitor.log("finished " + name);
    });
    if (!clients_.start(thread)) throw std::runtime_error("cannot start a thread");
  }

  void step(const std::string& text) {
    const std::size_t space = std::min(text.find(' '), text.size());
    const std::string verb = text.substr(0, space);
    const std::string argument = text.substr(std::min(space + 1, text.size()));
    std::string result;
    do {
      result = attempt(verb, argument);
      if (!result.empty()) monitor.log(text + ": " + result);
    } while (verb == "hold" && !result.empty());
  }

  conformance::Rest await_rest() {
    conformance::Rest rest = monitor.await_rest();
    rest.state = executor_.is_terminated()    ? "terminated"
                 : executor_.is_terminating() ? "terminating"
                                              : "running";
    rest.workers = executor_.pool_size();
    rest.active = executor_.active_count();
    rest.largest = executor_.largest_pool_size();
    rest.completed = static_cast<int>(executor_.completed_task_count());
    for (const TaskId id : executor_.queue().ids()) rest.queue.push_back(name_of(id));
    for (const std::string& name : task_names_) {
      const Executor::Future<void> future = handle_of(name).future;
      if (future.valid() && future.is_done()) rest.done.push_back(name);
    }
    return rest;
  }

  /// Returns whether every thread has ended, so that the destructor will not hang.
  bool abandon() {
    under_lock([this] { abandoned_ = true; });
    monitor.stop_pausing();
    executor_.shutdown_now();
    monitor.await_rest();
    return executor_.is_terminated() && monitor.is_deserted();
  }

private:
  struct Handle {
    bool handed_over = false;
    TaskId id = TaskId::none; // if the call returned normally
    Executor::Future<void> future{};
  };

  Executor::Options options() {
    return {
        .core_pool_size = setup_.core,
        .maximum_pool_size = setup_.max,
        .keep_alive_time = seconds(setup_.keep_alive),
        .work_queue = std::make_unique<PausingQueue>(make_queue(setup_), monitor),
        .thread_factory = [this](Task body) { return make_worker(std::move(body)); },
        .rejection_handler = handler_for(setup_.policy),
        .allow_core_thread_time_out = setup_.core_timeout,
        .before_execute =
            [this](Thread&, const Task& task) {
              monitor.pause("before");
              hook("before " + name_of(task.id()));
            },
        .after_execute =
            [this](const Task& task, const std::exception_ptr& thrown) {
              monitor.pause("after");
              if (thrown) monitor.log("after-exception " + name_of(task.id()));
              hook("after " + name_of(task.id()));
            },
        .terminated = [this] { hook("terminated"); },
        .uncaught_exception_handler =
            [this](const std::exception_ptr&) { monitor.log("uncaught"); },
    };
  }

  Executor::RejectionHandler handler_for(scenario::Policy policy) {
    return [this, policy](Task& task, Executor::Pool& pool) {
      monitor.log("refused " + name_of(task.id()));
      switch (policy) {
      case scenario::Policy::abort: return AbortPolicy()(task, pool);
      case scenario::Policy::caller_runs: return CallerRunsPolicy()(task, pool);
      case scenario::Policy::discard: return DiscardPolicy()(task, pool);
      case scenario::Policy::discard_oldest: return DiscardOldestPolicy()(task, pool);
      case scenario::Policy::block: throw std::logic_error("the protocol has no such policy");
      }
    };
  }

  std::unique_ptr<Thread> make_worker(Task body) {
    const std::string call = std::to_string(++factory_calls_);
    monitor.pause("factory");
    hook("factory " + call);
    if (std::ranges::count(setup_.no_thread, "factory " + call) > 0) return nullptr;
    return monitor.make_thread("worker " + call, [this, body = std::move(body)]() mutable {
      monitor.pause("begin");
      body();
    });
  }

  void hook(const std::string& event) {
    monitor.log(event);
    if (std::ranges::count(setup_.fail, event) > 0) throw Planned();
  }

  [[nodiscard]] const std::string& name_of(TaskId id) const {
    return task_names_.at(static_cast<std::size_t>(id) - 1);
  }

  template <class Change> void under_lock(Change change) {
    const std::lock_guard lock(mutex_);
    change();
    changed_.notify_all();
  }

  template <class Ready> void pass(Ready ready) {
    std::unique_lock lock(mutex_);
    this_thread::wait_until<WatchedShim>(changed_, lock, WatchedShim::deadline_after(forever),
                                         [&] { return abandoned_ || ready(); });
  }

  Handle handle_of(const std::string& task) {
    const std::lock_guard lock(mutex_);
    return handles_[index_in(task_names_, task)];
  }

  /// Returns false if the script ended in `throw`.
  bool run_script(const Names& steps) {
    for (const std::string& text : steps) {
      monitor.pause(text);
      if (text == "throw") return false;
      step(text);
    }
    return true;
  }

  void run_task(const std::string& name) {
    monitor.log("start " + name);
    const bool returned = run_script(setup_.tasks.at(name));
    if (Thread::current().is_interrupted()) monitor.log("interrupted " + name);
    monitor.log((returned ? "ran " : "threw ") + name);
    if (!returned) throw Planned();
  }

  void hand_over(const std::string& task, bool submit) {
    const std::size_t index = index_in(task_names_, task);
    const TaskId id = WatchedShim::next_id = TaskId{index + 1};
    const auto body = [this, id] { run_task(name_of(id)); };
    Handle handle{.handed_over = true};
    const auto publish = [&] { handles_[index] = handle; };
    try {
      if (submit) handle.future = executor_.submit(body);
      else executor_.execute(body);
      handle.id = id;
    } catch (...) {
      under_lock(publish);
      throw;
    }
    under_lock(publish);
  }

  std::string use_future(const std::string& verb, const std::string& task) {
    pass([&] { return handles_[index_in(task_names_, task)].handed_over; });
    const Executor::Future<void> future = handle_of(task).future;
    if (!future.valid()) return "none";
    if (verb != "get") return spell(future.cancel(verb == "cancel_interrupt"));
    future.get();
    return "value";
  }

  std::string shutdown_now() {
    std::string names;
    for (const Task& task : executor_.shutdown_now())
      names += (names.empty() ? "" : " ") + name_of(task.id());
    return names;
  }

  std::string attempt(const std::string& verb, const std::string& argument) try {
    return perform(verb, argument);
  } catch (const RejectedExecution&) {
    return "rejected";
  } catch (const std::invalid_argument&) {
    return "invalid";
  } catch (const Interrupted&) {
    return "interrupted";
  } catch (const Abandoned&) {
    return "abandoned";
  } catch (const Cancelled&) {
    return "cancelled";
  } catch (const Planned&) {
    return "threw";
  }

  std::string perform(const std::string& verb, const std::string& argument) {
    if (verb == "get" || verb.starts_with("cancel")) return use_future(verb, argument);
    if (verb == "shutdown_now") return shutdown_now();
    if (verb == "prestart") return spell(executor_.prestart_core_thread());
    if (verb == "prestart_all") return std::to_string(executor_.prestart_all_core_threads());
    if (verb == "remove") {
      const TaskId id = handle_of(argument).id;
      return id == TaskId::none ? "none" : spell(executor_.remove(id));
    }
    if (verb == "execute" || verb == "submit") hand_over(argument, verb == "submit");
    else if (verb == "purge") executor_.purge();
    else if (verb == "shutdown") executor_.shutdown();
    else if (verb == "await") executor_.await_termination();
    else if (verb == "set_core") executor_.set_core_pool_size(std::stoi(argument));
    else if (verb == "set_max") executor_.set_maximum_pool_size(std::stoi(argument));
    else if (verb == "set_keep_alive") executor_.set_keep_alive_time(seconds(std::stoi(argument)));
    else if (verb == "core_timeout") executor_.allow_core_thread_time_out(argument == "on");
    else if (verb == "set_policy") set_policy(argument);
    else if (verb == "open") under_lock([&] { open_gates_.insert(argument); });
    else if (verb == "wait" || verb == "hold") wait_at(argument);
    else if (verb == "wait_interrupt") pass([] { return false; });
    else if (verb == "interrupt_self") Thread::current().interrupt();
    else if (verb == "advance") monitor.advance(seconds(std::stoi(argument)));
    else if (verb == "spin") spin(std::chrono::microseconds(std::stoi(argument)));
    else throw conformance::ProtocolError("unknown step " + verb);
    return "";
  }

  void set_policy(const std::string& name) {
    const auto policy = static_cast<scenario::Policy>(index_in(scenario::basic_policy_names, name));
    executor_.set_rejection_handler(handler_for(policy));
  }

  void wait_at(const std::string& gate) {
    if (Monitor::self != nullptr) pass([&] { return open_gates_.contains(gate); });
  }

  static void spin(std::chrono::microseconds time) {
    const auto end = std::chrono::steady_clock::now() + time;
    while (std::chrono::steady_clock::now() < end) {
    }
  }

  const NewPool setup_;
  Names task_names_;
  std::atomic<int> factory_calls_ = 0;
  WatchedShim::Mutex mutex_;
  WatchedShim::Condition changed_;   // under mutex_
  std::vector<Handle> handles_;      // under mutex_
  std::set<std::string> open_gates_; // under mutex_
  bool abandoned_ = false;           // under mutex_
  Executor executor_;
  WatchedShim::ThreadGroup clients_;
};

NativePort::NativePort() = default;
NativePort::~NativePort() { end_session(); }

void NativePort::end_session() {
  // The threads of a broken pool may sleep for ever, and their memory must stay.
  if (session_ && !session_->abandon()) static_cast<void>(session_.release());
  session_.reset();
}

conformance::Rest NativePort::serve(const conformance::Request& request) {
  if (const auto* setup = std::get_if<NewPool>(&request)) {
    end_session();
    session_ = std::make_unique<Session>(*setup);
  } else if (!session_) {
    throw conformance::ProtocolError("there is no pool before the first \"new\"");
  } else if (const auto* step = std::get_if<conformance::Step>(&request)) {
    session_->step(step->step);
    Thread::interrupted(); // a task that ran on this thread may have set the flag
  } else if (const auto* start = std::get_if<conformance::Start>(&request)) {
    for (const auto& [name, steps] : start->clients) session_->start_client(name, steps);
  } else if (const auto* resume = std::get_if<conformance::Resume>(&request)) {
    session_->monitor.resume(resume->thread);
  }
  return session_->await_rest();
}

} // namespace ctlpool::native_port
