#include <ctlpool_tests/cppunit.h>
