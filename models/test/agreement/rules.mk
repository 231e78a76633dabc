.PHONY: test-engines

# A commit gets an eighth of the suite, and ENGINES_SHARD=1/1 all of it.
ENGINES_SHARD ?= $(shell echo $$(($(SEED_OF_COMMIT) % 8 + 1)))/8
ENGINES_RUNS ?= 1000

test: test-engines
test-engines: $(BUILD)/ctlpool model-cached model-relacy model-native ## hold the engines that sample against the cached one, on models/suite
	models/test/agreement/agree.sh $(BUILD)/ctlpool models/suite $(ENGINES_SHARD) $(ENGINES_RUNS) \
	  $(BUILD)/agreement
