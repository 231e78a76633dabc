# Sources that use the same templates are compiled as one unit, which instantiates and optimises
# each template once. So the names in their anonymous namespaces must differ. A unit is kept to a
# few seconds, since an edit to any of its sources compiles it again.

UNIT_FOLDERS := $(addprefix models/,builder check engine/relacy mutants project run scenario support trace) \
  $(addprefix properties/,conformance sequential sweep)

move_to_unit = $(eval PROGRAM_SOURCES := $(filter-out $(2),$(PROGRAM_SOURCES)) $(call unit_of,$(1),$(2)))
program_sources_in = $(filter $(1)/%,$(PROGRAM_SOURCES))

JSON_SOURCES := $(shell grep -l '<nlohmann/json' $(filter-out $(BUILD)/%,$(PROGRAM_SOURCES)))
$(call move_to_unit,json,$(filter-out $(call unoptimised,$(JSON_SOURCES)),$(JSON_SOURCES)))
$(call move_to_unit,unoptimised_json,$(call unoptimised,$(JSON_SOURCES)))

$(foreach folder,$(UNIT_FOLDERS),\
  $(call move_to_unit,$(notdir $(folder)),$(call program_sources_in,$(folder))))

# Each command has a `registered` of its own.
$(call move_to_unit,cli,$(filter-out %_command.cpp,$(call program_sources_in,models/cli)))
