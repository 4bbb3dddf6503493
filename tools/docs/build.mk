# SPDX-License-Identifier: Apache-2.0
PACKAGES += help2man
CHECKS += test-docs

SUBCOMMANDS := $(shell sed -n 's/^int \(.*\)_main.*/\1/p' tools/leftmost/commands.h)
MAN1 := $(O)/man/leftmost.1 $(SUBCOMMANDS:%=$(O)/man/leftmost-%.1)
MAN8 := $(O)/man/leftmostd.8

$(O)/docs/knobs: $(call objects,tools/docs/*.c) $(LIB)
	$(call link,)

.PHONY: docs test-docs
docs: $(O)/docs/knobs
	$< >Documentation/reference/knobs.md

test-docs: $(O)/docs/knobs
	$(Q)$< | diff -u Documentation/reference/knobs.md - || { echo 'Run "make docs".'; exit 1; }

# $(call manual,COMMAND LINE,SECTION,SUMMARY)
define manual
@mkdir -p $(@D)
@echo "  MAN     $@"
$(Q)help2man --no-info --version-string=$(VERSION) --source="leftmost $(VERSION)" \
	--section=$(2) --name=$(3) --output=$@ "$(1)"
endef

$(O)/man/leftmost.1: $(O)/bin/leftmost
	$(call manual,$<,1,"simulate and stress and tune a cluster scheduler")

$(O)/man/leftmost-%.1: $(O)/bin/leftmost
	$(call manual,$< $*,1,"$$($< --help | sed -n 's/^  $*  *//p')")

$(MAN8): $(O)/bin/leftmostd
	$(call manual,$<,8,"the leftmost cluster scheduler as a service")
