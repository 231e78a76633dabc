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

BUILD := build
CLANG := clang++-19
WARNINGS := -Wall -Wextra -Werror
LANGUAGE := -std=c++20 -pthread
HOST_FLAGS := $(LANGUAGE) -O2 $(WARNINGS) -Iexecutor/include -Imodels -I.

# LLVM's headers take long to optimise.
LLVM_FLAGS := -isystem /usr/lib/llvm-19/include -fPIC -O0 -DNDEBUG

# Huge pages for its heap make the compiler a tenth faster.
HUGE_PAGES := GLIBC_TUNABLES=glibc.malloc.hugetlb=1
COMPILE = $(HUGE_PAGES) $(COMPILER_LAUNCHER) $(CLANG)

# Each commit has its own sample of a long job, which a rerun repeats.
SEED_OF_COMMIT = $(shell git log -1 --format=%ct 2>/dev/null || echo 0)

# A rules.mk appends to these. The sources go into the program and into the checker's tests.
PROGRAM_SOURCES :=
PROGRAM_LIBRARIES :=

# A trace reads the line tables of the code on a thread's stack. EXTRA_FLAGS=-g is for a debugger.
IN_TRACES := models/engine/% models/check/% models/program/% models/test/%

# FLAGS_models/pass/ holds further flags for a folder, and FLAGS_models/pass/x.cpp for one file.
# The compiler and the linter both get them.
flags_of = $(HOST_FLAGS) $(if $(filter $(IN_TRACES),$(1)),-g1) $(FLAGS_$(dir $(1))) $(FLAGS_$(1))
optimisation_of = $(patsubst -%,%,$(lastword $(filter -O%,$(call flags_of,$(1)))))

# The linker keeps the first copy of an inline function, so unoptimised objects come last.
unoptimised = $(foreach source,$(1),$(if $(filter O0,$(call optimisation_of,$(source))),$(source)))
objects_of = $(patsubst %.cpp,$(BUILD)/obj/%.o,\
  $(filter-out $(call unoptimised,$(1)),$(1)) $(call unoptimised,$(1)))

# $(call unit_of,NAME,SOURCES) is a generated source that includes those, and gets the flags of them
# all: see ci/units.mk. It is written again only if that list has changed.
unit_of = $(eval $(call unit_rule,$(BUILD)/units/$(1).cpp,$(strip $(2))))$(BUILD)/units/$(1).cpp
included_as = $(patsubst %,"%",$(1:models/%=%))
define unit_rule
FLAGS_$(1) := $(foreach owner,$(sort $(dir $(2))) $(2),$(FLAGS_$(owner)))
UNITS += $(1)
IN_UNITS += $(2)
IN_TRACES += $(if $(filter $(IN_TRACES),$(2)),$(1))
ifneq ($(filter "%",$(file <$(1))),$(call included_as,$(2)))
$(1): always
endif
$(1):
	@mkdir -p $$(@D)
	@printf '#include "%s"\n' $(call included_as,$(2)) >$$@
endef

all: $(BUILD)/ctlpool ## build build/ctlpool and the model of the reference, and write compile_commands.json

test: ## run all tests

include $(wildcard */rules.mk */*/rules.mk */*/*/rules.mk)

include ci/setup.mk ci/precompiled.mk ci/units.mk ci/compile-commands.mk

$(BUILD)/obj/%.o: %.cpp $$(call precompiled_for,$$*.cpp) | packages-build
	@mkdir -p $(@D)
	$(COMPILE) $(call flags_of,$<) $(EXTRA_FLAGS) \
	  $(addprefix -include-pch ,$(call precompiled_for,$<)) -MMD -MP -c $< -o $@

# Models are loaded at run time and call back into the program, hence -rdynamic.
$(BUILD)/ctlpool: $(call objects_of,models/cli/main.cpp $(PROGRAM_SOURCES))
	$(CLANG) -pthread -rdynamic $(filter %.o,$^) $(PROGRAM_LIBRARIES) -o $@

clean: ## remove all that was built
	rm -rf $(BUILD) compile_commands.json

help: ## list these targets
	@sed -n 's/^\([a-z][a-z0-9-]*\):.*## \(.*\)/\1\t\2/p' $(filter-out %.d,$(MAKEFILE_LIST)) | \
	  awk -F '\t' '{ printf "  make %-20s %s\n", $$1, $$2 }'

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
