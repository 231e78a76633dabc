// A checked program is linked into one object, so there is no other to look for or to keep loaded.
#pragma once
#pragma GCC system_header

namespace ctlpool::native {

inline constexpr char this_object = 1;
inline const void* object_holding(const void* /*address*/) { return &this_object; }
inline void keep_loaded(const void* /*object*/) {}

template <class T> struct OnePerProcess {
  static T& get() {
    static T copy;
    return copy;
  }
};

} // namespace ctlpool::native
