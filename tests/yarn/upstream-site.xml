<?xml version="1.0" encoding="UTF-8"?>
<!-- SPDX-License-Identifier: Apache-2.0 -->
<!-- Read beneath the settings of each of Hadoop's own tests. -->
<configuration>
  <property><name>yarn.scheduler.leftmost.fallback</name><value>false</value></property>
  <property><name>yarn.scheduler.leftmost.audit-interval-ms</name><value>0</value></property>
  <!-- The tests say which heartbeat is to grant each container. -->
  <property><name>yarn.scheduler.leftmost.sched.grant_on_ask</name><value>0</value></property>
  <!-- The default is one folder in /tmp, which suites that run together would share. -->
  <property><name>yarn.node-attribute.fs-store.root-dir</name><value>file://${test.build.data}/attributes</value></property>
  <property><name>yarn.resourcemanager.hostname</name><value>127.0.0.1</value></property>
  <property><name>yarn.resourcemanager.bind-host</name><value>127.0.0.1</value></property>
  <property><name>hadoop.security.token.service.use_ip</name><value>false</value></property>
</configuration>
