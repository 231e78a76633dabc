#pragma once

#include <list>

// libstdc++ keeps these parts of std::list in its shared library, where the pass cannot see their
// reads and writes. A model includes this file once, to have them compiled with the rest.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-*, misc-definitions-in-headers)
namespace std::__detail {

void _List_node_base::_M_hook(_List_node_base* const position) noexcept {
  _M_next = position;
  _M_prev = position->_M_prev;
  _M_prev->_M_next = this;
  position->_M_prev = this;
}

void _List_node_base::_M_unhook() noexcept {
  _M_prev->_M_next = _M_next;
  _M_next->_M_prev = _M_prev;
}

/// Moves the nodes of [first, last) to just before this one.
void _List_node_base::_M_transfer(_List_node_base* const first,
                                  _List_node_base* const last) noexcept {
  if (this == last) return;
  for (_List_node_base* node = first; node != last;) {
    _List_node_base* const next = node->_M_next;
    node->_M_unhook();
    node->_M_hook(this);
    node = next;
  }
}

} // namespace std::__detail
// NOLINTEND(bugprone-reserved-identifier, readability-*, misc-definitions-in-headers)
