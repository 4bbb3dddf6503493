# SPDX-License-Identifier: Apache-2.0
PACKAGES += liburcu-dev libexpat1-dev libjansson-dev

LIB := $(O)/lib/libleftmost.a
LIB_OBJS := $(call objects,rbtree/*.c core/*/*.c core/*/*/*.c)
LIB_LIBS := -lurcu-bp -lexpat -ljansson -lm
SONAME := libleftmost.so.$(firstword $(subst ., ,$(VERSION)))
ALL += $(LIB) $(O)/lib/libleftmost.so

$(LIB): $(LIB_OBJS)
	$(archive)

# nodelete: liburcu's thread would outlive a dlclose().
SHARED_FLAGS := -shared -Wl,-z,nodelete -Wl,-soname,$(SONAME) \
	-Wl,--version-script,core/leftmost.map

$(O)/lib/$(SONAME): $(LIB_OBJS) core/leftmost.map
	$(call link,$(SHARED_FLAGS))

$(O)/lib/libleftmost.so: $(O)/lib/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

# The builds that exist only for testing assert their locks.
LM_CPPFLAGS += $(if $(SANITIZE),-DLM_CHECK_LOCKS=1)
