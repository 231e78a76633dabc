# Installs what the goals need before any rule is read, since rules ask tools for their flags.
# SETUP=no skips it, and so do make's -n and -q.

dry_run := $(findstring n,$(firstword -$(MAKEFLAGS)))$(findstring q,$(firstword -$(MAKEFLAGS)))

ifeq ($(filter no,$(SETUP))$(dry_run)$(filter-out 0,$(MAKELEVEL)),)
ifneq ($(filter-out help clean dist install-library uninstall,$(GOALS)),)
$(shell ci/setup.sh $(GOALS) >&2)
ifneq ($(.SHELLSTATUS),0)
$(error packages are missing)
endif
endif
endif
.PHONY: packages-build
