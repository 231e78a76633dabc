PROGRAM_SOURCES += $(wildcard models/trace/*.cpp)

# elfutils reads the lines and inlined calls that traces show.
PROGRAM_LIBRARIES += -ldw -lelf
