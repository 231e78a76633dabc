// Puts the model's shim in the place of the native one. BasicNativeShim stays what it is.
#pragma once
#pragma GCC system_header

#include "ctlpool/shim.hpp"

#define NativeShim ShimForRealThreads
#include_next <ctlpool/native/shim.hpp>
#undef NativeShim

#include "program/pool/shim.hpp"
#include "program/pool/watch.hpp"
