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

.PHONY: deps-yarn
deps-yarn: deps
	@tools/package/install-packages $(sort $(YARN_PACKAGES))
