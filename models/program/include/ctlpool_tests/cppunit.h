// CppUnit's own headers for tests and expectations, with the checker's runner in place of its
// library. Each header in cppunit/ leads here.
#pragma once
#pragma GCC system_header

#include <cppunit/Outputter.h>
#include <cppunit/TestListener.h>
#include <cppunit/TestPath.h>
#include <cppunit/extensions/HelperMacros.h>
#include <cppunit/extensions/TypeInfoHelper.h>

#include <ctlpool_tests/cppunit_expectations.h>
#include <ctlpool_tests/cppunit_runner.h>
#include <ctlpool_tests/cppunit_suites.h>
