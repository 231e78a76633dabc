PROGRAM_SOURCES += $(wildcard models/check/*.cpp models/check/pool/*.cpp)
