#include <ctlpool_tests/catch_3.h>
