#pragma once

#include <concepts>

#include "ctlpool/shim.hpp"

namespace ctlpool::engine {

/// A shim under which a checker can drive and watch a program.
template <class S>
concept ModelShim = ShimConcept<S> && requires {
  /// Blocks until every other thread has ended or is blocked. A timed wait counts as blocked.
  S::await_rest();
  /// The calling thread's interrupt flag, read without a step.
  { S::peek_interrupted() } -> std::same_as<bool>;
  /// A time-out that can really expire during a run.
  { S::short_time() } -> std::convertible_to<Duration>;
  /// While one exists, no other thread is inside one. It is held around every call to the observer,
  /// and around an atomic operation together with the call that reports it. Engines that switch
  /// threads only before an operation need nothing here.
  typename S::Section;
  /// What is allocated while one exists describes the test. Once nothing points to such a block, it
  /// is no longer part of the state.
  typename S::Collectable;
};

} // namespace ctlpool::engine
