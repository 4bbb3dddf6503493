# SPDX-License-Identifier: Apache-2.0
PACKAGES += libcriterion-dev python3
LINT_PACKAGES += clang clang-format clang-tidy libclang-rt-dev shellcheck \
	flake8 black

tracked = $(wildcard $(shell git ls-files -co --exclude-standard $(1)))
RUN_CRITERION := $(CRITERION:%=%.run)
TIDY := $(addprefix tidy/,$(call tracked,'*.c'))

.PHONY: test bench lint format deps-lint $(RUN_CRITERION) $(TIDY)
test: $(RUN_CRITERION) $(CHECKS)

# Tests find the commands through LEFTMOST_BUILD.
$(RUN_CRITERION): %.run: % $(ALL)
	$(Q)LEFTMOST_BUILD=$(abspath $(O)) $<

bench: $(BENCHES)

deps-lint:
	@tools/package/install-packages $(sort $(LINT_PACKAGES))

lint: $(TIDY) $(LINTS)
	$(Q)clang-format --dry-run -Werror $(call tracked,'*.[ch]')
	$(Q)shellcheck $$(git grep -lE '^#!.*[/ ](ba)?sh$$')
	$(Q)black -q --check --diff $(call tracked,'*.py')
	$(Q)flake8 --max-line-length 88 --extend-ignore E203 $(call tracked,'*.py')

$(TIDY): tidy/%: % $(GENERATED)
	@echo "  TIDY    $<"
	$(Q)clang-tidy --quiet $< -- -std=gnu11 -fno-caret-diagnostics $(LM_CPPFLAGS) $(TIDY_FLAGS)

format:
	clang-format -i $(call tracked,'*.[ch]')
	black -q $(call tracked,'*.py')
