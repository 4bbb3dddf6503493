# SPDX-License-Identifier: Apache-2.0
# The Hadoop adapter. Nothing here is part of plain "make" or "make deps".

YARN_PACKAGES += default-jdk-headless maven

HADOOP_OLDEST := 3.3.6
HADOOP_NEWEST := 3.5.0
HADOOP_VERSIONS := $(HADOOP_OLDEST) 3.4.2 $(HADOOP_NEWEST)

# build/hadoop/VERSION/PROFILE.classpath lists the jars of a profile of pom.xml.
# "base" is no profile: the ResourceManager alone.
build/hadoop/%.classpath: tools/yarn/pom.xml
	@mkdir -p $(@D)
	@echo "  MVN     $@"
	$(Q)flock build/hadoop mvn -B -q -f $< -Dhadoop.version=$(*D) \
		$(addprefix -P,$(filter-out base,$(*F))) -Dmdep.outputFile=$(abspath $@) \
		org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath
	@touch $@

YARN_JAR := build/leftmost-yarn.jar
YARN_OUT := build/yarn
YARN_LIB := $(O)/lib/libleftmost-yarn.so
YARN_HEADER := $(YARN_OUT)/include/LmCore.h
YARN_OBJS := $(call objects,tools/yarn/jni/*.c)
JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))
JNI_FLAGS = -I$(dir $(YARN_HEADER)) -isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux

# Left out: what is wrong with Hadoop's jars, and that Java 8 is old.
JAVAC := javac -encoding UTF-8 -proc:none -Xlint:all,-path,-options,-classfile -Werror

# Built against the oldest Hadoop, for the oldest Java that it runs on.
$(YARN_HEADER): $(wildcard tools/yarn/java/*.java tools/yarn/java/*/*.java) build/hadoop/$(HADOOP_OLDEST)/base.classpath
	@echo "  JAVAC   tools/yarn/java"
	@rm -rf $(YARN_OUT)/classes $(@D) && mkdir -p $(YARN_OUT)/classes
	$(Q)$(JAVAC) --release 8 -g -cp "$$(cat $(filter %.classpath,$^))" \
		-d $(YARN_OUT)/classes -h $(@D) $(filter %.java,$^)
	@mv $(@D)/*_LmServer.h $(@D)/LmServer.h && mv $(@D)/*_LmCore.h $@

$(YARN_OBJS): $(YARN_HEADER)
$(YARN_OBJS): private LM_CPPFLAGS += $(JNI_FLAGS)

# An rpath, unlike a runpath, also finds what the libraries beside it need.
YARN_LINK = -shared -Wl,-z,nodelete,-z,defs,--as-needed,--disable-new-dtags \
	-Wl,-rpath,'$$ORIGIN',--version-script,tools/yarn/jni/exports.map

$(YARN_LIB): $(YARN_OBJS) $(NET_LIB) $(LIB) tools/yarn/jni/exports.map
	$(call link,$(YARN_LINK) $(NET_LIBS))

# The load generator shares the jar, and uses only the adapter's bean and its loader.
YARN_LOAD := $(YARN_OUT)/load.stamp
$(YARN_LOAD): $(wildcard tools/yarn/load/*.java tools/yarn/load/*.properties) $(YARN_HEADER)
	@echo "  JAVAC   tools/yarn/load"
	@rm -rf $(YARN_OUT)/classes/leftmost
	$(Q)$(JAVAC) --release 8 -g -d $(YARN_OUT)/classes -h $(dir $(YARN_HEADER)) $(filter %.java,$^) \
		-cp "$(YARN_OUT)/classes:$$(cat build/hadoop/$(HADOOP_OLDEST)/base.classpath)"
	@cp $(filter %.properties,$^) $(YARN_OUT)/classes/leftmost/load && touch $@

YARN_PAGE_LIB := $(O)/lib/libleftmost-page.so
$(call objects,tools/yarn/load/page.c) tidy/tools/yarn/load/page.c: $(YARN_LOAD)
$(call objects,tools/yarn/load/page.c): private LM_CPPFLAGS += $(JNI_FLAGS)
$(YARN_PAGE_LIB): $(call objects,tools/yarn/load/page.c $(addprefix tools/report/,report.c chart.c page.c table.c) \
		net/histogram.c tools/common/cli.c) tools/yarn/jni/exports.map
	$(call link,$(YARN_LINK) $(CLI_LIBS) -lm)

$(YARN_JAR): $(YARN_LIB) $(YARN_PAGE_LIB) $(YARN_HEADER) $(YARN_LOAD) tools/yarn/pack
	@echo "  JAR     $@"
	$(Q)tools/yarn/pack $@ $(YARN_OUT)/classes $(VERSION) $(YARN_LIB) $(YARN_PAGE_LIB)

.PHONY: yarn deps-yarn install-yarn lint-java
yarn: $(YARN_JAR)

INSTALLS += $(if $(wildcard $(YARN_JAR)),install-yarn)
install-yarn: $(YARN_JAR)
	install -D -m 644 $< $(DESTDIR)$(PREFIX)/share/java/$(<F)

# javac's warnings are errors wherever Java is built.
LINT_PACKAGES += $(YARN_PACKAGES)
LINTS += lint-java
lint-java: $(YARN_HEADER) $(YARN_LOAD)
	$(Q)clang-format --dry-run -Werror $(call tracked,'*.java')

YARN_TIDY := $(addprefix tidy/,$(wildcard tools/yarn/*/*.c))
$(YARN_TIDY): $(YARN_HEADER)
$(YARN_TIDY): private TIDY_FLAGS += $(JNI_FLAGS)

deps-yarn: deps
	@tools/package/install-packages $(sort $(YARN_PACKAGES))
