# packages-GROUP installs that group of ci/packages.txt, unless SETUP=no.

PACKAGE_GROUPS := $(sort build $(shell awk '!/^\043/ { $$1 = ""; print }' ci/packages.txt))
.PHONY: setup test-setup $(PACKAGE_GROUPS:%=packages-%)

install_packages = $(if $(filter no,$(SETUP)),,@ci/setup.sh $(1))

$(PACKAGE_GROUPS:%=packages-%): packages-%:
	$(call install_packages,$*)

setup: ## install the packages for every target (each target installs its own)
	$(call install_packages,$(PACKAGE_GROUPS))

test: test-setup
test-setup: ## test, with a mock apt, that each target installs what it uses
	timeout 300 ci/test/setup.sh

# Targets that need more than their own rules say.
check-counts record-counts test-engines: | packages-jq
$(PROTOCOLS_BUILD)/patched $(BROKEN_PASS)/pass/liveness.cpp: | packages-build
