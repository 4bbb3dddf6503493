# SPDX-License-Identifier: Apache-2.0
PACKAGES += libcriterion-dev python3
LINT_PACKAGES += git clang clang-format clang-tidy libclang-rt-dev shellcheck \
	flake8 black

tracked = $(wildcard $(shell git ls-files -co --exclude-standard $(1)))
RUN_CRITERION := $(CRITERION:%=%.run)
TIDY := $(addprefix tidy/,$(call tracked,'*.c'))

.PHONY: test bench lint format deps-lint $(RUN_CRITERION) $(TIDY)
test: $(RUN_CRITERION) $(CHECKS)

# Tests find the commands through LEFTMOST_BUILD.
$(RUN_CRITERION): %.run: % $(ALL)
	$(Q)LEFTMOST_BUILD=$(abspath $(O)) $<

# One at a time, or each would disturb the others' timings.
bench: all
	$(Q)$(MAKE) -j1 -k $(BENCHES)

deps-lint:
	@tools/package/install-packages $(sort $(LINT_PACKAGES))

lint: $(TIDY) $(LINTS)
	$(Q)clang-format --dry-run -Werror $(call tracked,'*.[ch]')
	$(Q)shellcheck $$(git grep -lE '^#!.*[/ ](ba)?sh$$')
	$(Q)black -q --check --diff $(call tracked,'*.py')
	$(Q)flake8 --max-line-length 88 --extend-ignore E203 $(call tracked,'*.py')

# At its default depth the analyser alone would take most of CI's time.
ANALYSER := -Xclang -analyzer-config -Xclang max-nodes=15000

$(TIDY): tidy/%: % $(GENERATED)
	@echo "  TIDY    $<"
	$(Q)clang-tidy --quiet $< -- -std=gnu11 -fno-caret-diagnostics $(ANALYSER) \
		$(LM_CPPFLAGS) $(TIDY_FLAGS)

format:
	clang-format -i $(call tracked,'*.[ch]')
	black -q $(call tracked,'*.py')

FUZZ_SECONDS ?= 10
RUN_FUZZERS := $(FUZZERS:%=fuzz-%)

.PHONY: test-asan coverage fuzz $(RUN_FUZZERS)
test-asan:
	$(Q)$(MAKE) VARIANT=asan test

fuzz:
	$(Q)$(MAKE) VARIANT=fuzz $(RUN_FUZZERS)

# New inputs, a crash and the log all stay beside the fuzzer.
$(RUN_FUZZERS): fuzz-%: $(O)/fuzz/%
	@echo "  FUZZ    $*"
	@mkdir -p $<.corpus
	$(Q)$< -max_total_time=$(FUZZ_SECONDS) -timeout=60 -artifact_prefix=$<- \
		$<.corpus $(FUZZ_SEEDS_$*) >$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }

LINT_PACKAGES += gcovr
coverage:
	$(Q)[ ! -d build/cover ] || find build/cover -name '*.gcda' -delete
	$(Q)$(MAKE) VARIANT=cover test
	$(Q)for room in core rbtree net; do \
		printf '%s: ' $$room; \
		gcovr --filter $$room/ --fail-under-line 90 --print-summary \
			--output build/cover/$$room.txt build/cover/obj || exit 1; \
	done
