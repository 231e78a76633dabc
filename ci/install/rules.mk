.PHONY: install install-library uninstall dist test-install

PREFIX ?= /usr/local
export PREFIX DESTDIR

VERSION := $(shell awk '/^project/ { print $$3 }' CMakeLists.txt)

install: install-library all ## install the library and the checker; PREFIX=/usr/local, DESTDIR=
	@ci/install/install.sh checker $(BUILD) $(foreach family,$(FAMILIES),\
	  "$$($(BUILD)/ctlpool build --engine $(family:relacy=relacy-full))")

install-library: ## install the library alone, which builds nothing and needs no package
	@ci/install/install.sh library $(VERSION)

uninstall: ## remove what install put in PREFIX
	@ci/install/install.sh remove

DIST_FILES := $(wildcard executor models properties tla ci docs .ci .clang-* .gitignore) \
  Makefile CMakeLists.txt LICENSE $(wildcard *.md)

dist: ## pack the sources as build/ctlpool-VERSION.tar.gz
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/ctlpool-$(VERSION).tar.gz --exclude=node_modules --sort=name --owner=0 \
	  --group=0 --numeric-owner --transform='s,^,ctlpool-$(VERSION)/,S' $(DIST_FILES)

test: test-install
test-install: all dist | packages-install ## use the installed library and checker from outside the checkout
	timeout 600 ci/install/test.sh $(BUILD) $(VERSION)
