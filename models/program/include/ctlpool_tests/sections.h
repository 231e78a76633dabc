// A test with sections, subcases or generators runs again and again in one search, until it has
// taken each way through them.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>

namespace ctlpool_tests {

struct Section {
  std::string name;
  int line = 0;
  Section* parent = nullptr;
  Section* first_child = nullptr;
  Section* next = nullptr;
  bool is_done = false;

  Section() = default;
  Section(const Section&) = delete;
  virtual ~Section() { forget_children(); }

  /// A generator is a section that lasts as long as its parent, and is done once for each value.
  virtual bool is_generator() const { return false; }
  virtual bool next_value() { return false; }

  bool is(const std::string& other_name, int other_line) const {
    return line == other_line && name == other_name;
  }

  template <class Kind> Section& child(const std::string& child_name, int child_line) {
    Section** link = &first_child;
    while (*link != nullptr && !(*link)->is(child_name, child_line)) link = &(*link)->next;
    if (*link == nullptr) {
      *link = new Kind;
      (*link)->name = child_name;
      (*link)->line = child_line;
      (*link)->parent = this;
    }
    return **link;
  }

  bool has_work_left() const {
    for (const Section* one = first_child; one != nullptr; one = one->next) {
      if (!one->is_done) return true;
    }
    return false;
  }

  void forget_children() {
    while (Section* const one = first_child) {
      first_child = one->next;
      delete one;
    }
  }
};

inline Section* open_section = nullptr;
inline bool has_left_a_section = false; // so this run enters no other

inline Section& current_section() {
  if (open_section == nullptr) ctlpool_reach_limit("a section or a generator outside any test");
  return *open_section;
}

inline bool enter_section(const std::string& name, int line) {
  Section& section = current_section().child<Section>(name, line);
  if (section.is_done || has_left_a_section) return false;
  open_section = &section;
  add_context(&section, "in " + name);
  return true;
}

template <class Generator> Generator& enter_generator(const std::string& name, int line) {
  for (Section* open = &current_section(); open != nullptr; open = open->parent) {
    if (open->is_generator() && open->is(name, line)) return static_cast<Generator&>(*open);
  }
  open_section = &current_section().child<Generator>(name, line);
  if (open_section->is_done)
    ctlpool_reach_limit("a GENERATE that the test comes to again after its last value");
  return static_cast<Generator&>(*open_section);
}

/// Also leaves the generators in it.
inline void leave_section() {
  for (bool is_generator = true; is_generator; open_section = open_section->parent) {
    Section& section = *open_section;
    is_generator = section.is_generator();
    if (!section.has_work_left()) {
      section.forget_children();
      section.is_done = !section.next_value();
    } else if (!has_left_a_section) {
      ctlpool_reach_limit("a section that the test comes to in one run, and not in the next");
    }
    has_left_a_section = true;
    drop_contexts(&section);
  }
}

template <class Body> void run_each_section(Body body) {
  Section* const whole = new Section;
  while (!whole->is_done) {
    open_section = whole;
    has_left_a_section = false;
    run_test(body);
    leave_section();
  }
  delete whole;
}

} // namespace ctlpool_tests
