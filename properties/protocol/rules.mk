PROGRAM_SOURCES += $(wildcard properties/protocol/*.cpp)
