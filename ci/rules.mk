.PHONY: lint lint-inputs lint-files lint-format lint-shell lint-tidy format always

ALL_FILES := $(sort $(shell find executor models properties tla ci .ci -name node_modules -prune -o \
  -type f \( -name '*.[ch]pp' -o -name '*.h' -o -name '*.sh' -o -path .ci/run \) -print))
FILES ?= $(ALL_FILES)

# A rules.mk appends patterns, such as models/examples/%, for code that is wrong on purpose.
UNTIDY +=

# Headers are linted through the files that include them.
# Parsing takes nearly all the time, so a run on all files reads the units that the compiler does.
tidy_files = $(filter-out $(UNTIDY),$(filter %.cpp,$(if $(filter file,$(origin FILES)),\
  $(UNITS) $(filter-out $(IN_UNITS),$(FILES)),$(FILES))))
run_on = $(if $(2),@echo $(1); $(1) $(2))

lint: lint-files lint-format lint-shell lint-tidy ## check format, C++ and scripts; FILES="a.cpp b.sh" for some

# What `lint` shares with other targets. Once that is made, two makes can run side by side.
lint-inputs: $$(UNITS) $$(TLA_PACKAGES) $$(PAGE_PACKAGES)

# A misspelt name would otherwise leave nothing to check, and pass.
lint-files:
	$(foreach name,$(or $(FILES),$(error FILES is empty)),$(if $(wildcard $(name)),,\
	  $(error there is no file $(name))))

lint-format: | packages-format
	$(call run_on,clang-format-19 --dry-run --Werror,$(filter %.cpp %.hpp %.h,$(FILES)))

lint-shell: | packages-lint
	$(call run_on,shellcheck -x,$(filter %.sh .ci/run,$(FILES)))

lint-tidy: $$(if $$(filter lint%,$$(GOALS)),$$(addprefix tidy/,$$(tidy_files)))

# Version 22 leaves the system headers alone, which halves its time.
tidy/%: % always | packages-build packages-lint
	@echo clang-tidy-22 $*
	@$(HUGE_PAGES) clang-tidy-22 --quiet --config-file=.clang-tidy $* -- \
	  $(call flags_of,$*) -fno-caret-diagnostics

format: | packages-format ## format the C++ files in place; FILES="a.cpp" for some
	$(call run_on,clang-format-19 -i,$(filter %.cpp %.hpp %.h,$(FILES)))

.PHONY: docs-check
PAGES ?= $(wildcard README.md docs/*.md)

docs-check: all | packages-docs ## run the commands and compile the programs in the docs; PAGES="a.md" for some
	COMPILE="$(CLANG) -std=c++20 $(WARNINGS) -Iexecutor/include -pthread" ci/docs-check.sh $(PAGES)
