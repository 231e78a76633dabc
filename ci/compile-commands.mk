# compile_commands.json tells clangd and other tools the flags of each source.
.PHONY: compile_commands.json test-compile-commands

define newline


endef
comma := ,
json_string = "$(subst ",\",$(subst \,\\,$(1)))"

compile_command = {"directory": $(call json_string,$(CURDIR)), "file": "$(1)", \
  "command": $(call json_string,$(strip $(CLANG) $(call flags_of,$(1)) -c $(1)))}
compile_commands = $(foreach source,$(filter %.cpp,$(ALL_FILES)),$(call compile_command,$(source)))

# Make expands a recipe even when it is told only to print it.
is_dry_run = $(findstring n,$(firstword -$(MAKEFLAGS)))

all: compile_commands.json
compile_commands.json:
	$(if $(is_dry_run),,$(file >$@,[$(subst } {,}$(comma)$(newline) {,$(compile_commands))]))

test: test-compile-commands
test-compile-commands: compile_commands.json | packages-jq packages-build
	timeout 300 ci/test/compile-commands.sh
