# SPDX-License-Identifier: Apache-2.0
# The example sees only the public headers and the shared library.
EXAMPLE_RM := $(O)/examples/rm
CHECKS += test-example

$(EXAMPLE_RM): tools/examples/rm/rm.c $(O)/lib/libleftmost.so
	@mkdir -p $(@D)
	@echo "  CC      $<"
	$(Q)$(CC) $(CFLAGS) $(WARNINGS) $(SANITIZE) -Iinclude -o $@ $< \
		-L$(O)/lib -lleftmost

.PHONY: test-example
test-example: $(EXAMPLE_RM)
	$(Q)LD_LIBRARY_PATH=$(O)/lib $< | grep '^All 3 jobs ended'
