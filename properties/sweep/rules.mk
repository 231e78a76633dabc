PROGRAM_SOURCES += $(wildcard properties/sweep/*.cpp)
