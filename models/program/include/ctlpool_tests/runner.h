// What the stand-ins for the four test frameworks share. A framework's own header gives the macros,
// and the stand-in defines, inline, the functions that its library would. All of it is C++11, but
// for what clang allows in a system header.
//
// An expectation that holds touches nothing that another thread does, and one that fails ends the
// run.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/host.h>

#include <cstdlib>
#include <exception>
#include <string>

extern "C" {
// These are in engine/cached/abi/, whose headers need C++20.
int ctlpool_sched_sample(int count, const char* gap) noexcept;
void ctlpool_sched_excuse_stop() noexcept;
[[noreturn]] void ctlpool_reach_limit(const char* limit) noexcept;

/// The program exports this, so that the checker knows to look for tests.
[[gnu::weak]] void ctlpool_has_tests() {}
/// Stands in for a main() that the program lacks.
int ctlpool_tests_main();
}

namespace ctlpool_tests {

/// A list that needs no constructor, and so is there before any global of the program's.
template <class Item> class Queue {
public:
  void push(Item item) {
    Link** end = &first_;
    while (*end != nullptr) end = &(*end)->next;
    *end = new Link{static_cast<Item&&>(item), nullptr};
  }
  bool empty() const { return first_ == nullptr; }
  template <class Visit> void for_each(Visit visit) const {
    for (Link* link = first_; link != nullptr; link = link->next) visit(link->item);
  }

private:
  struct Link {
    Item item;
    Link* next;
  };
  Link* first_ = nullptr;
};

inline bool is_chosen(const std::string& name, bool is_disabled = false) {
  return ctlpool_offer_test(name.empty() ? "(no name)" : name.c_str(), is_disabled);
}

/// No handler in the program's main() can hide an exception that leaves the test.
template <class Body> void run_test(Body body) noexcept {
  ctlpool_test_begins();
  body();
}

/// The search goes on, for faults in other schedules, but ends as incomplete. The text is a
/// constant.
inline void leave_unverified(const char* cause) { ctlpool_sched_sample(1, cause); }

/// Something that a failure in its scope and thread mentions, such as a SCOPED_TRACE.
struct Context {
  const void* owner;
  std::string text;
  std::string (*describe)(const void* owner); // for a text that is made only when it is needed
  Context* outer;
};
inline thread_local Context* innermost_context = nullptr;

inline void add_context(const void* owner, const std::string& text,
                        std::string (*describe)(const void*) = nullptr) {
  innermost_context = new Context{owner, text, describe, innermost_context};
}

inline void drop_contexts(const void* owner) {
  for (Context** link = &innermost_context; *link != nullptr;) {
    Context* const context = *link;
    if (context->owner != owner) {
      link = &context->outer;
    } else {
      *link = context->outer;
      delete context;
    }
  }
}

[[noreturn, gnu::noinline]] inline void fail(const char* file, int line, std::string message) {
  for (const Context* context = innermost_context; context != nullptr; context = context->outer)
    message += "; " + (context->describe ? context->describe(context->owner) : context->text);
  ctlpool_sched_expectation_failed(file != nullptr ? file : "", line, message.c_str());
}

/// Only for a handler.
inline std::string text_of_exception() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (const std::string& text) {
    return text;
  } catch (const char* text) {
    return text;
  } catch (...) {
    return "unknown exception";
  }
}

} // namespace ctlpool_tests
