# SPDX-License-Identifier: Apache-2.0
# Criterion does not start under ThreadSanitizer, so each of these has a main().
RACE := $(O)/tests/race
RACE_SOCKET := $(O)/tests/race-socket
RACE_SECONDS := 5
RACE_ENV := TSAN_OPTIONS='halt_on_error=1 suppressions=tests/race/tsan.supp'
CHECKS += run-race

$(RACE): $(call objects,tests/race/race.c) $(LIB)
	$(call link,)

$(O)/obj/tests/race/socket.o: $(NET_HEADER)
$(RACE_SOCKET): $(O)/obj/tests/race/socket.o $(NET_LIB) $(LIB)
	$(call link,$(NET_LIBS))

.PHONY: run-race test-race
run-race: $(RACE) $(RACE_SOCKET)
	$(Q)$(RACE_ENV) $(RACE) $(if $(filter tsan,$(VARIANT)),$(RACE_SECONDS),1)
	$(Q)$(RACE_ENV) $(RACE_SOCKET)

test-race:
	$(Q)$(MAKE) VARIANT=tsan run-race
