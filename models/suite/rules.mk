.PHONY: verify check-counts record-counts audit

VERIFY_OPTIONS ?=

verify: $(BUILD)/ctlpool model-cached model-relacy | packages-jq ## check every schedule of the scenarios in models/suite and models/open/quick, then ask Relacy
	$(BUILD)/ctlpool check models/suite models/open/quick --save-json $(BUILD)/verify.json $(VERIFY_OPTIONS)
	models/suite/relacy.sh $(BUILD)/ctlpool models/suite/relacy-searches.txt $(BUILD)/verify.json $(VERIFY_OPTIONS)

check-counts: verify ## verify, then fail if a state count has doubled since it was recorded
	models/suite/counts.sh compare $(BUILD)/verify.json models/suite/state-counts.txt

record-counts: verify ## verify, then rewrite models/suite/state-counts.txt
	models/suite/counts.sh record $(BUILD)/verify.json models/suite/state-counts.txt

# Each commit has its own share of the suite, and the night has AUDIT_SHARD=1/1.
AUDIT_SHARD ?= $(shell echo $$(($(SEED_OF_COMMIT) % 8 + 1)))/8

audit: $(BUILD)/ctlpool model-cached ## check an eighth of the suite, and run each memoised step on the real code too
	$(BUILD)/ctlpool check models/suite --audit --shard $(AUDIT_SHARD)
