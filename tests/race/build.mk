# SPDX-License-Identifier: Apache-2.0
# Criterion does not start under ThreadSanitizer, so this has its own main().
RACE := $(O)/tests/race
RACE_SECONDS := 5
CHECKS += run-race

$(RACE): $(call objects,tests/race/*.c) $(LIB)
	$(call link,)

.PHONY: run-race test-race
run-race: $(RACE)
	$(Q)TSAN_OPTIONS='halt_on_error=1 suppressions=tests/race/tsan.supp' \
		$< $(if $(filter tsan,$(VARIANT)),$(RACE_SECONDS),1)

test-race:
	$(Q)$(MAKE) VARIANT=tsan run-race
