# Each part of the project keeps its rules in its own rules.mk.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

BUILD := build
CLANG := clang++-19
WARNINGS := -Wall -Wextra -Werror
HOST_FLAGS := -std=c++20 -O2 -g1 $(WARNINGS) -Iexecutor/include -Imodels -I. -pthread

# A rules.mk appends to these.
PROGRAM_SOURCES :=
PROGRAM_LIBRARIES :=

include $(wildcard */rules.mk */*/rules.mk)

objects_of = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(1))

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(COMPILER_LAUNCHER) $(CLANG) $(HOST_FLAGS) $(EXTRA_FLAGS) -MMD -MP -c $< -o $@

all: $(BUILD)/ctlpool

# Models are loaded at run time and call back into the program, hence -rdynamic.
$(BUILD)/ctlpool: $(call objects_of,$(PROGRAM_SOURCES))
	$(CLANG) -pthread -rdynamic $^ $(PROGRAM_LIBRARIES) -o $@

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
