# SPDX-License-Identifier: Apache-2.0
LINT_PACKAGES += abigail-tools

ABI := tests/package/libleftmost.abi
ABIDW := abidw --headers-dir include/leftmost --drop-private-types --drop-undefined-syms \
	--exported-interfaces-only --no-corpus-path --no-comp-dir-path --no-show-locs \
	--no-architecture --no-elf-needed --type-id-style hash

.PHONY: test-deb test-abi record-abi
test-deb: deb
	$(Q)tests/package/check-deb $(O)/leftmost_$(VERSION)_*.deb

$(O)/libleftmost.abi: $(O)/lib/$(SONAME)
	$(Q)$(ABIDW) $< >$@

test-abi: $(O)/libleftmost.abi
	abidiff $(ABI) $<

record-abi: $(O)/libleftmost.abi
	cp $< $(ABI)
