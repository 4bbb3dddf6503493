# SPDX-License-Identifier: Apache-2.0
# "make dist": what runs on other machines than the one that built it.
# Nothing here is part of plain "make", "make deps" or "make yarn".

DIST_PACKAGES := gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user-static rpm
DIST := build/dist
DIST_JAR := $(DIST)/leftmost-yarn.jar
DIST_MACHINES ?= x86_64 aarch64

DIST_ROOT = $(abspath $(DIST)/$*/root)
DIST_CC_x86_64 = gcc --sysroot=$(DIST_ROOT)/sysroot -B$(DIST_ROOT)/sysroot/usr/lib64
DIST_CC_aarch64 = aarch64-linux-gnu-gcc

# This machine's headers come last, for the libraries that are only headers.
DIST_CPPFLAGS = -isystem $(DIST_ROOT)/include -idirafter /usr/include
DIST_LDFLAGS = -L$(DIST_ROOT)/lib -Wl,-rpath-link,$(DIST_ROOT)/lib,--allow-shlib-undefined

.PHONY: dist deps-dist test-dist test-dist-arm test-dist-x86_64 test-dist-aarch64 dist-sources
deps-dist: deps-yarn
	@tools/package/install-packages $(DIST_PACKAGES)

$(DIST)/%/root/fetched: tools/dist/fetch
	@tools/package/install-packages $(DIST_PACKAGES)
	@echo "  FETCH   $(@D)"
	$(Q)tools/dist/fetch $* $(@D) && touch $@

# Always out of date: the make within knows what has changed.
$(DIST)/%/built: $(DIST)/%/root/fetched dist-sources build/leftmost-yarn.jar
	$(Q)$(MAKE) O=$(@D) CC='$(DIST_CC_$*)' CPPFLAGS='$(DIST_CPPFLAGS)' LDFLAGS='$(DIST_LDFLAGS)' \
		CFLAGS=-O2 JEMALLOC='$(JEMALLOC) $$(DIST_RPATH)' \
		$(addprefix $(@D)/,lib/libleftmost-yarn.so lib/libleftmost-page.so bin/leftmost bin/leftmostd)

# For the commands. An rpath, unlike a runpath, also serves the libraries that it finds.
DIST_RPATH = -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/leftmost'

dist: $(DIST_MACHINES:%=$(DIST)/%/built) all
	$(Q)rm -rf $(DIST)/stage
	$(Q)$(MAKE) install-core install-unit PREFIX=/usr DESTDIR=$(abspath $(DIST))/stage >/dev/null
	$(Q)tools/dist/pack $(DIST) $(VERSION) $(DIST_MACHINES)

# One of the adapter's tests, with the portable jar in another machine's JVM. All
# else comes first, or Maven would run in that JVM too.
DIST_TEST ?= ContainerTest\#aTaskWaitsForItsHostAndThenTakesItsRack
.SECONDEXPANSION:
test-dist-x86_64 test-dist-aarch64: test-dist-%: dist build/yarn/tests/own.stamp \
		build/hadoop/$$(HADOOP_NEWEST)/base.classpath
	$(Q)tools/dist/fetch $*-java $(DIST)/$*/java
	$(Q)PATH=$(abspath $(DIST))/$*/java/bin:$$PATH $(MAKE) -o $(DIST_JAR) \
		YARN_JAR=$(DIST_JAR) ONLY='$(DIST_TEST)' test-yarn-$(HADOOP_NEWEST)

test-dist: test-dist-x86_64
	$(Q)tests/package/check-dist $(DIST) $(VERSION) $(DIST_MACHINES)

test-dist-arm: test-dist-aarch64
