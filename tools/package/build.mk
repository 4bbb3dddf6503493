# SPDX-License-Identifier: Apache-2.0
PACKAGES += dpkg-dev
INSTALLS += install-core

DEST = $(DESTDIR)$(PREFIX)

.PHONY: install-core uninstall deb
install-core: $(O)/bin/leftmost $(O)/bin/leftmostd $(LIB) $(O)/lib/$(SONAME) $(MAN1) $(MAN8)
	install -D -m 755 -t $(DEST)/bin $(O)/bin/leftmost $(O)/bin/leftmostd
	install -D -m 644 -t $(DEST)/lib $(LIB) $(O)/lib/$(SONAME)
	ln -sf $(SONAME) $(DEST)/lib/libleftmost.so
	install -D -m 644 -t $(DEST)/include/leftmost include/leftmost/*.h net/server.h
	install -d $(DEST)/lib/pkgconfig
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' tools/package/leftmost.pc.in \
		>$(DEST)/lib/pkgconfig/leftmost.pc
	install -D -m 644 -t $(DEST)/share/man/man1 $(MAN1)
	install -D -m 644 -t $(DEST)/share/man/man8 $(MAN8)
	tools/package/install-docs $(DEST)/share/doc/leftmost
	install -D -m 644 -t $(DEST)/share/doc/leftmost/examples tools/examples/rm/rm.c
	@if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ]; then ldconfig; fi

# An install into a scratch folder says which files there are.
uninstall:
	rm -rf $(O)/uninstall
	$(MAKE) install DESTDIR=$(abspath $(O))/uninstall >/dev/null
	cd $(O)/uninstall && find . ! -type d -exec rm -f '$(abspath $(DESTDIR))/{}' ';' && \
		find . -depth -type d -path '.$(PREFIX)/*leftmost*' -exec rm -df '$(abspath $(DESTDIR))/{}' ';'

deb: all
	rm -rf $(O)/deb
	$(MAKE) install PREFIX=/usr DESTDIR=$(abspath $(O))/deb/debian/leftmost
	tools/package/make-deb $(O)/deb $(VERSION) $(O)
