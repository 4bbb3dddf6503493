# SPDX-License-Identifier: Apache-2.0
PACKAGES += libevent-dev libprotobuf-c-dev protobuf-c-compiler protobuf-compiler

NET_LIB := $(O)/lib/libleftmost-net.a
NET_LIBS := -levent_core -lprotobuf-c
NET_HEADER := $(O)/gen/leftmost.pb-c.h
NET_OBJS := $(call objects,net/*.c) $(O)/obj/$(NET_HEADER:.h=.o)
ALL += $(NET_LIB)
GENERATED += $(NET_HEADER)
INSTALLS += install-net

$(O)/gen/%.pb-c.c $(O)/gen/%.pb-c.h: net/%.proto
	@mkdir -p $(@D)
	@echo "  PROTOC  $<"
	$(Q)protoc -Inet --c_out=$(@D) $<

$(NET_OBJS): $(NET_HEADER)

$(NET_LIB): $(NET_OBJS)
	$(archive)

# Static only: generated structs change size whenever the schema gains a field.
.PHONY: install-net
install-net: $(NET_LIB)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/lib $(NET_LIB)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/include/leftmost net/client.h $(NET_HEADER)
	install -Dm644 -t $(DESTDIR)$(PREFIX)/share/leftmost net/leftmost.proto \
		tools/examples/python/client.py
	install -d $(DESTDIR)$(PREFIX)/lib/pkgconfig
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' net/leftmost-net.pc.in \
		>$(DESTDIR)$(PREFIX)/lib/pkgconfig/leftmost-net.pc
