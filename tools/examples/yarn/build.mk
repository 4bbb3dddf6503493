# SPDX-License-Identifier: Apache-2.0
# Example application masters. They use Hadoop's client API and nothing of ours.

EXAMPLES_JAR := build/leftmost-yarn-examples.jar
CLUSTER_CLASSPATH := build/hadoop/$(HADOOP_OLDEST)/cluster.classpath

# The recipe for a jar of the .java prerequisites, against the .jar ones.
define client_jar
@echo "  JAR     $@"
$(Q)rm -rf $(@:.jar=.classes) && mkdir -p $(@:.jar=.classes)
$(Q)$(JAVAC) --release 8 -d $(@:.jar=.classes) $(filter %.java,$^) \
	-cp $$(cat $(CLUSTER_CLASSPATH))$(addprefix :,$(filter %.jar,$^))
$(Q)jar cf $@ -C $(@:.jar=.classes) .
endef

$(EXAMPLES_JAR): $(wildcard tools/examples/yarn/*.java) $(CLUSTER_CLASSPATH)
	$(client_jar)

.PHONY: yarn-examples
yarn-examples: $(EXAMPLES_JAR)
