.PHONY: test-page lint-page format-page page-screenshot

PAGE := models/report/page
PAGE_LITERALS := $(patsubst %,$(BUILD)/page/page.%.inc,html css js)
PAGE_PACKAGES := $(PAGE)/node_modules/.package-lock.json

# Each after those that it imports.
PAGE_MODULES := $(patsubst %,$(PAGE)/%.js,\
  dom results address long-list graph source summary trace-view result-list page)

embed_output_of = mkdir -p $(@D) && { printf 'R"embedded(' && $(1) && echo ')embedded"'; } >$@

$(BUILD)/page/%.inc: $(PAGE)/%
	$(call embed_output_of,cat $<)

# The page has one script: the modules, joined without their imports.
WITHOUT_IMPORTS := sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d'
$(BUILD)/page/page.js.inc: $(PAGE_MODULES)
	$(call embed_output_of,$(WITHOUT_IMPORTS) $(PAGE_MODULES))

FLAGS_models/report/html.cpp += -I$(BUILD)/page
$(call objects_of,models/report/html.cpp) tidy/models/report/html.cpp: $(PAGE_LITERALS)

$(PAGE_PACKAGES): $(PAGE)/package.json $(PAGE)/package-lock.json | packages-node
	cd $(PAGE) && npm ci

test: test-page
test-page: $(PAGE_PACKAGES) $(BUILD)/ctlpool | packages-browser ## test the HTML report in Chromium; screenshots go to build/page
	CTLPOOL=$(BUILD)/ctlpool SCREENSHOTS=$(BUILD)/page timeout 600 node --test $(PAGE)/page.test.js

page-screenshot: test-page | packages-screenshot ## take docs/report.png again
	pngquant --force --strip --output docs/report.png 64 $(BUILD)/page/report.png

ifneq ($(origin FILES),command line)
lint: lint-page
format: format-page
endif

lint-page: $(PAGE_PACKAGES)
	cd $(PAGE) && node_modules/.bin/tsc && node_modules/.bin/prettier --check *.js *.css *.html

format-page: $(PAGE_PACKAGES)
	cd $(PAGE) && node_modules/.bin/prettier --write *.js *.css *.html
