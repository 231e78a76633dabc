#pragma once

// The shim for real threads, with what Linux adds to the standard library.
#include "ctlpool/native/linux.hpp"
#include "ctlpool/native/shim.hpp"
