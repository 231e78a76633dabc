ORACLE := properties/programs
ORACLE_SOURCES := $(wildcard $(ORACLE)/*.cpp)
$(foreach name,main source shrinks comparison checker,$(eval FLAGS_$(ORACLE)/$(name).cpp += -O0))

link_oracle = $(CLANG) -pthread -rdynamic $^ $(PROGRAM_LIBRARIES) -lrapidcheck -o $@

$(BUILD)/program-properties: $$(call objects_of,$(ORACLE_SOURCES) $$(PROGRAM_SOURCES)) \
    | $$(MODEL_INPUTS) $(BUILD)/ctlpool-runtime.bc
	$(link_oracle)

.PHONY: program-properties program-properties-long

ALL_WAYS := whole,memo,audit,workers

# $(1) builds of $(2) programs. The two routes are two targets, so each gets a core.
compare_programs = RC_PARAMS="seed=$(SEED) max_success=$(1)" \
  $< $* $(2) $(ALL_WAYS) shrink $(BUILD)/counterexample-$*.c

properties: program-properties
properties-long: program-properties-long

program-properties: compare-user-programs compare-model-programs ## compare the checker with an interpreter on 5,000 programs
program-properties-long: compare-user-programs-long compare-model-programs-long

compare-%-programs: $(BUILD)/program-properties
	$(call compare_programs,5,500)

# These builds take hundreds of megabytes, and are of no use afterwards.
compare-%-programs-long: $(BUILD)/program-properties
	export CTLPOOL_CACHE=$(BUILD)/$@; trap 'rm -rf $(BUILD)/$@' EXIT; $(call compare_programs,100,1000)
