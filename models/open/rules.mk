.PHONY: verify-long open-catalogue

# `make verify` has those of quick/.
verify-long: $(BUILD)/ctlpool model-cached ## check the open scenarios of models/open/long, one at a time
	@status=0; for scenario in models/open/long/*.toml; do \
	  $(BUILD)/ctlpool check $$scenario $(VERIFY_OPTIONS) || status=$$?; done; exit $$status

open-catalogue: $(BUILD)/ctlpool | packages-jq ## count the races that the quick open scenarios catch by themselves
	models/open/catalogue.sh $(BUILD)/ctlpool --time-limit 20 $(VERIFY_OPTIONS)
