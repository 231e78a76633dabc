// GoogleTest's own header, with the checker's runner in place of its library.
#pragma once
#pragma GCC system_header

#include_next <gtest/gtest.h>

#include <ctlpool_tests/gtest_printing.h>

#include <ctlpool_tests/gtest_expectations.h>
#include <ctlpool_tests/gtest_runner.h>
