#include <ctlpool_tests/cppunit.h>

#include_next <cppunit/extensions/HelperMacros.h>
