.PHONY: setup lint lint-format lint-shell lint-tidy format always

setup: ## install the packages for every target (each target installs its own)
	@echo "All packages are installed."

FILES ?= $(shell find executor models properties tla ci .ci -name node_modules -prune -o -type f \
  \( -name '*.[ch]pp' -o -name '*.sh' -o -path .ci/run \) -print 2>/dev/null | sort)

# A rules.mk appends patterns, such as models/examples/%, for code that is wrong on purpose.
UNTIDY +=

# Headers are linted through the files that include them.
tidy_files = $(filter-out $(UNTIDY),$(filter %.cpp,$(FILES)))
run_on = $(if $(2),@echo $(1); $(1) $(2))

lint: lint-format lint-shell lint-tidy ## check format, C++ and scripts; FILES="a.cpp b.sh" for some

lint-format:
	$(call run_on,clang-format-19 --dry-run --Werror,$(filter %.cpp %.hpp,$(FILES)))

lint-shell:
	$(call run_on,shellcheck -x,$(filter %.sh .ci/run,$(FILES)))

lint-tidy: $$(if $$(filter lint%,$$(GOALS)),$$(addprefix tidy/,$$(tidy_files)))

tidy/%: always
	@echo clang-tidy-19 $*
	@clang-tidy-19 --quiet $* -- $(call flags_of,$*) -fno-caret-diagnostics

format: ## format the C++ files in place; FILES="a.cpp" for some
	$(call run_on,clang-format-19 -i,$(filter %.cpp %.hpp,$(FILES)))

.PHONY: docs-check
PAGES ?= $(wildcard README.md docs/*.md)

docs-check: all ## run the commands and compile the programs in the docs; PAGES="a.md" for some
	COMPILE="$(CLANG) -std=c++20 $(WARNINGS) -Iexecutor/include -pthread" ci/docs-check.sh $(PAGES)
