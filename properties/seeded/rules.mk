# Each patch here, and each of the catalogue's, is a bug in a copy of the executor under
# build/seeded/NAME. The properties and `ctlpool conform` must notice.
.PHONY: seeded-properties conform-catalogue

SEEDED := $(BUILD)/seeded
RACE_FOLDERS := models/races

$(SEEDED)/%/patched: $$(wildcard properties/seeded/$$*.patch $(RACE_FOLDERS)/$$*/change.patch) \
    $(shell find executor/include -type f) | packages-build
	rm -rf $(@D)
	mkdir -p $(@D)/executor
	cp -R executor/include $(@D)/executor
	patch --quiet --fuzz=0 --no-backup-if-mismatch -p1 -d $(@D) -i $(abspath $(filter %.patch,$^))
	touch $@

SEEDED_HEADERS := $(wildcard properties/*/*.hpp properties/ports/native/*.hpp) \
  models/scenario/scenario.hpp
compile_seeded = $(COMPILER_LAUNCHER) $(CLANG) -I$(@D)/executor/include $(HOST_FLAGS) -O0 -g0 \
  -w -c $< -o $@

$(SEEDED)/%/native_port.o: $(NATIVE_PORT_SOURCE) $(SEEDED)/%/patched $(SEEDED_HEADERS)
	$(compile_seeded)

$(SEEDED)/%/part_properties.o: properties/sequential/part_properties.cpp $(SEEDED)/%/patched \
    $(SEEDED_HEADERS)
	$(compile_seeded)

$(SEEDED)/%/port: $(SEEDED)/%/native_port.o $$(NATIVE_PORT_OBJECTS)
	$(CLANG) -pthread $^ -o $@

$(SEEDED)/%/pool-property: $(SEEDED)/%/native_port.o $(PROTOCOL_OBJECTS) $(call objects_of,\
    $(addprefix properties/sequential/,main.cpp pool_properties.cpp) $(SEQUENTIAL_MODEL_SOURCES))
	$(link_properties)

$(SEEDED)/parts/properties: $(SEEDED)/parts/part_properties.o \
    $(call objects_of,properties/sequential/main.cpp)
	$(link_properties)

# $(1) is a program, and $(2) the properties that it must each falsify.
expect_falsified = for property in $(2); do \
  RC_PARAMS="seed=$(SEED) max_success=2000" timeout 300 $(1) $$property >$(1).log 2>&1; \
  test $$? = 1 && sed -n "s/^Falsifiable/seeded bug in $$property: falsified/p" $(1).log | grep . || \
    { cat $(1).log; echo "$(1): the property $$property misses its seeded bug"; exit 1; }; done

properties: seeded-properties
seeded-properties: $(SEEDED)/parts/properties $(SEEDED)/old-keep-alive/pool-property
	@$(call expect_falsified,$<,ctl-packing ctl-ordering ctl-counting)
	@$(call expect_falsified,$<,array-queue linked-queue synchronous-queue future)
	@$(call expect_falsified,$(word 2,$^),pool)

# The protocol has no steps for the scheduled executor, the pool's companions, resize, tokens and
# invoke_all.
BEYOND_THE_PROTOCOL := resize-without-lock token-looks-once jdk-6431315 \
  $(patsubst $(RACE_FOLDERS)/%/race.toml,%,\
  $(shell grep -lE '^part = "(timers|companions)"' $(RACE_FOLDERS)/*/race.toml))
PATCHED_RACES := $(filter-out $(BEYOND_THE_PROTOCOL),\
  $(patsubst $(RACE_FOLDERS)/%/change.patch,%,$(wildcard $(RACE_FOLDERS)/*/change.patch)))

conform-catalogue: $(PATCHED_RACES:%=$(SEEDED)/%/port) $(BUILD)/ctlpool | packages-jq ## show which level of conform catches each race
	@properties/seeded/catalogue.sh $(BUILD) $(RACE_FOLDERS) $(PATCHED_RACES)
