.PHONY: verify check-counts record-counts

VERIFY_OPTIONS ?=

verify: $(BUILD)/ctlpool model-cached ## check every schedule of the scenarios in models/suite
	$(BUILD)/ctlpool check models/suite --save-json $(BUILD)/verify.json $(VERIFY_OPTIONS)

check-counts: verify ## verify, then fail if a state count has doubled since it was recorded
	models/suite/counts.sh compare $(BUILD)/verify.json models/suite/state-counts.txt

record-counts: verify ## verify, then rewrite models/suite/state-counts.txt
	models/suite/counts.sh record $(BUILD)/verify.json models/suite/state-counts.txt
