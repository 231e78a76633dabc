PROGRAM_SOURCES += $(wildcard models/check/*.cpp)
