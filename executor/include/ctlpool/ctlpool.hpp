#pragma once

// The whole library, with what Linux adds to the standard library. For other systems, include
// portable.hpp in its place.
#include "ctlpool/native/linux.hpp"
#include "ctlpool/portable.hpp"
