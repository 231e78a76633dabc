.PHONY: test-engines

test: test-engines
test-engines: $(BUILD)/ctlpool model-cached model-relacy model-native ## hold the engines that sample against the cached one, on models/suite
	models/test/agreement/agree.sh $(BUILD)/ctlpool models/suite $(BUILD)/agreement
