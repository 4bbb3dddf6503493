<?xml version="1.0"?>
<configuration xmlns:xi="http://www.w3.org/2001/XInclude">
  <property><name>step</name><value>512</value></property>
  <property><name>yarn.resource-types</name><value>yarn.io/gpu</value></property>
  <property><name>yarn.resource-types.yarn.io/gpu.maximum-allocation</name><value>4</value></property>
  <property><name>yarn.resource-types.memory-mb.increment-allocation</name><value>${step} Mi</value></property>
  <property><name>yarn.scheduler.minimum-allocation-mb</name><value>${step}</value></property>
  <property><name>yarn.scheduler.maximum-allocation-vcores</name><value>0x10</value></property>
  <property><name>yarn.scheduler.reservation-threshold.increment-multiple</name><value>4</value></property>
  <property><name>yarn.resourcemanager.nodemanagers.heartbeat-interval-ms</name><value>2000</value></property>
  <property><name>yarn.scheduler.fair.assignmultiple</name><value>true</value></property>
  <property><name>yarn.scheduler.fair.dynamic.max.assign</name><value>false</value></property>
  <property><name>yarn.scheduler.fair.max.assign</name><value>${env.LEFTMOST_TEST_UNSET:-6}</value></property>
  <property><name>yarn.scheduler.fair.locality.threshold.node</name><value>0.5</value></property>
  <property><name>yarn.scheduler.fair.locality.threshold.rack</name><value>0.25f</value></property>
  <property><name>yarn.scheduler.fair.preemption</name><value>true</value></property>
  <property><name>yarn.scheduler.fair.preemption.cluster-utilization-threshold</name><value>0.9</value></property>
  <property><name>yarn.scheduler.fair.waitTimeBeforeKill</name><value>5000</value></property>
  <property><name>yarn.scheduler.fair.am.preemption</name><value>false</value></property>
  <property><name>yarn.scheduler.fair.am.preemption.root.a</name><value>true</value></property>
  <property><name>yarn.scheduler.fair.update-interval-ms</name><value>250</value></property>
  <property><name>yarn.scheduler.fair.reservable-nodes</name><value>0.1</value></property>
  <property><name>yarn.scheduler.fair.sizebasedweight</name><value>true</value></property>
  <property><name>yarn.scheduler.fair.continuous-scheduling-enabled</name><value>false</value></property>
  <property><name>yarn.scheduler.leftmost.sched.half_life_ms</name><value>0</value></property>
  <xi:include href="absent.xml">
    <xi:fallback>
      <property name="yarn.scheduler.leftmost.queue.root.a.per_user" value="1" final="true"/>
    </xi:fallback>
  </xi:include>
</configuration>
