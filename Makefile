# Each part of the project keeps its rules in its own rules.mk. `make help` lists the targets.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
.SUFFIXES:
.PHONY: all test clean help

GOALS := $(or $(MAKECMDGOALS),all)

# A -j on the command line overrides this one.
ifeq ($(MAKELEVEL)$(filter clean,$(GOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

include ci/setup.mk

BUILD := build
CLANG := clang++-19
WARNINGS := -Wall -Wextra -Werror
HOST_FLAGS := -std=c++20 -O2 -g1 $(WARNINGS) -Iexecutor/include -Imodels -I. -pthread

# A rules.mk appends to these. The sources go into the program and into the checker's tests.
PROGRAM_SOURCES :=
PROGRAM_LIBRARIES :=

objects_of = $(patsubst %.cpp,$(BUILD)/obj/%.o,$(1))

# FLAGS_models/pass/ holds further flags for a folder, and FLAGS_models/pass/x.cpp for one file.
# The compiler and the linter both get them.
flags_of = $(HOST_FLAGS) $(FLAGS_$(dir $(1))) $(FLAGS_$(1))

all: $(BUILD)/ctlpool ## build build/ctlpool and the models of the reference

test: ## run all tests

include $(wildcard */rules.mk */*/rules.mk */*/*/rules.mk)

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(COMPILER_LAUNCHER) $(CLANG) $(call flags_of,$<) $(EXTRA_FLAGS) -MMD -MP -c $< -o $@

# Models are loaded at run time and call back into the program, hence -rdynamic.
$(BUILD)/ctlpool: $(call objects_of,models/cli/main.cpp $(PROGRAM_SOURCES))
	$(CLANG) -pthread -rdynamic $(filter %.o,$^) $(PROGRAM_LIBRARIES) -o $@

clean: ## remove all that was built
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z][a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
	  awk -F '\t' '{ printf "  make %-20s %s\n", $$1, $$2 }'

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
