# SPDX-License-Identifier: Apache-2.0
LINT_PACKAGES += abigail-tools

ABI := tests/package/libleftmost.abi
ABIDW := abidw --suppressions tests/package/opaque.suppr --drop-undefined-syms \
	--exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-show-locs \
	--no-architecture --no-elf-needed --type-id-style hash

CHECKS += test-api
.PHONY: test-api
test-api: $(ALL) $(MAN1) $(MAN8)
	$(Q)rm -rf $(O)/installed
	$(Q)$(MAKE) install-core install-net DESTDIR=/ PREFIX=$(abspath $(O))/installed >/dev/null
	$(Q)tests/package/check-api $(abspath $(O))/installed $(CC) $(SANITIZE)

.PHONY: test-deb test-abi record-abi
test-deb: deb
	$(Q)tests/package/check-deb $(O)/leftmost_$(VERSION)_*.deb

$(O)/libleftmost.abi: $(O)/lib/$(SONAME)
	$(Q)$(ABIDW) $< >$@

test-abi: $(O)/libleftmost.abi
	abidiff --suppressions tests/package/opaque.suppr $(ABI) $<

record-abi: $(O)/libleftmost.abi
	cp $< $(ABI)

# The systemd unit, in a machine of its own. The kernel is unpacked, and not installed.
UNIT := $(abspath build/unit)
$(UNIT)/vmlinuz:
	@tools/package/install-packages systemd qemu-system-x86 cpio
	@mkdir -p $(@D)
	$(Q)cd $(@D) && apt-get -qq -o APT::Sandbox::User=$$(id -un) download \
		$$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/.*Depends: //p')
	$(Q)dpkg-deb --fsys-tarfile $(@D)/*.deb | tar -xO --wildcards '*/boot/vmlinuz-*' >$@ && rm $(@D)/*.deb

.PHONY: test-unit
test-unit: $(UNIT)/vmlinuz $(ALL) $(MAN1) $(MAN8)
	$(Q)rm -rf $(UNIT)/root
	$(Q)$(MAKE) install-core install-unit PREFIX=/usr DESTDIR=$(UNIT)/root >/dev/null
	$(Q)tests/package/check-unit $(UNIT)/root $<
