PROGRAM_SOURCES += $(wildcard models/support/*.cpp)
PROGRAM_LIBRARIES += -lxxhash
