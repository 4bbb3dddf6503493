# SPDX-License-Identifier: Apache-2.0
LEFTMOSTD := $(O)/bin/leftmostd
LEFTMOSTD_OBJS := $(call objects,tools/leftmostd/*.c)
ALL += $(LEFTMOSTD)
INSTALLS += install-unit

$(LEFTMOSTD_OBJS): $(NET_HEADER)

$(LEFTMOSTD): $(LEFTMOSTD_OBJS) $(CLI_OBJS) $(NET_LIB) $(LIB)
	$(call link,$(NET_LIBS) $(CLI_LIBS) $(RECORDER_LIBS) $(JEMALLOC))

.PHONY: install-unit
install-unit:
	install -d $(DESTDIR)$(PREFIX)/lib/systemd/system
	sed 's|@PREFIX@|$(PREFIX)|' tools/leftmostd/leftmostd.service.in \
		>$(DESTDIR)$(PREFIX)/lib/systemd/system/leftmostd.service
