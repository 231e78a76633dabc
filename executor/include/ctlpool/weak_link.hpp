#pragma once

#include <memory>
#include <utility>

namespace ctlpool::detail {

/// A way to reach an object until its owner cuts the link. The link's share of the object goes once
/// the owner and each visitor are done. This is std::weak_ptr on the shim's atomics: that one's
/// lock() uses relaxed orders, and the executor is sequentially consistent throughout.
template <class Shim, class T> class WeakLink {
public:
  explicit WeakLink(std::shared_ptr<T> object) : object_(std::move(object)) {}

  /// Calls `action(object)`, unless the link has let go of it. Returns whether it did.
  template <class Action> bool visit(Action action) {
    for (int users = users_.load();; users = users_.load()) {
      if (users == 0) return false;
      if (users_.compare_and_set(users, users + 1)) break;
    }
    const Visitor visitor{*this};
    action(*object_);
    return true;
  }

  /// For the owner, once.
  void cut() { leave(); }

private:
  struct Visitor {
    ~Visitor() { link.leave(); }
    WeakLink& link;
  };

  void leave() {
    if (users_.add(-1) == 1) object_.reset();
  }

  typename Shim::template Atomic<int> users_{1}; // the visitors, and the owner
  std::shared_ptr<T> object_;
};

} // namespace ctlpool::detail
