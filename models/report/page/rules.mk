.PHONY: test-page lint-page format-page page-screenshot

PAGE := models/report/page
PAGE_LITERALS := $(patsubst %,$(BUILD)/page/page.%.inc,html css js)
PAGE_PACKAGES := $(PAGE)/node_modules/.package-lock.json

$(BUILD)/page/%.inc: $(PAGE)/%
	@mkdir -p $(@D)
	{ printf 'R"embedded('; cat $<; echo ')embedded"'; } >$@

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
	cd $(PAGE) && node_modules/.bin/tsc && node_modules/.bin/prettier --check page.*

format-page: $(PAGE_PACKAGES)
	cd $(PAGE) && node_modules/.bin/prettier --write page.*
