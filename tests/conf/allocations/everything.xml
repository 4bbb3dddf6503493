<?xml version="1.0" encoding="windows-1252"?>
<!-- Each element at least once. -->
<allocations>
  <queue name="root">
    <aclSubmitApps> </aclSubmitApps>
    <aclAdministerApps>yarn ops</aclAdministerApps>
    <maxRunningApps>500</maxRunningApps>
    <maxResources>100%</maxResources>
    <pool name="a">
      <weight><![CDATA[2.5f]]></weight>
      <minResources>memory-mb=2048, yarn.io/gpu=1</minResources>
      <maxResources>vcores=75%, memory-mb=40%</maxResources>
      <maxContainerAllocation>4096mb 2vcores</maxContainerAllocation>
      <maxAMShare>-1</maxAMShare>
      <schedulingMode>FIFO</schedulingMode>
      <minSharePreemptionTimeout>30</minSharePreemptionTimeout>
      <fairSharePreemptionTimeout>90</fairSharePreemptionTimeout>
      <fairSharePreemptionThreshold>0.8</fairSharePreemptionThreshold>
      <aclSubmitApps>ann,bo staff</aclSubmitApps>
    </pool>
    <queue name="teams" type="parent">
      <maxChildResources>50% memory, 25% cpu</maxChildResources>
      <allowPreemptionFrom>false</allowPreemptionFrom>
      <queue name="staff"><schedulingPolicy>fair</schedulingPolicy></queue>
    </queue>
    <queue name="booked">
      <reservation/>
      <aclListReservations>*</aclListReservations>
    </queue>
  </queue>
  <user name="ann"><maxRunningApps>3</maxRunningApps></user>
  <userMaxAppsDefault>8</userMaxAppsDefault>
  <queueMaxAppsDefault>40</queueMaxAppsDefault>
  <queueMaxResourcesDefault>vcores=64</queueMaxResourcesDefault>
  <queueMaxAMShareDefault>0.25</queueMaxAMShareDefault>
  <defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
  <defaultMinSharePreemptionTimeout>120</defaultMinSharePreemptionTimeout>
  <defaultFairSharePreemptionTimeout>600</defaultFairSharePreemptionTimeout>
  <defaultFairSharePreemptionThreshold>0.4</defaultFairSharePreemptionThreshold>
  <reservation-agent>org.example.Agent</reservation-agent>
  <queuePlacementPolicy>
    <rule name="specified" create="false"/>
    <rule name="secondaryGroupExistingQueue">
      <rule name="default" queue="teams"/>
    </rule>
    <rule name="nestedUserQueue">
      <rule name="primaryGroup" create="false"/>
    </rule>
    <rule name="user" create="false"/>
    <rule name="reject"/>
  </queuePlacementPolicy>
</allocations>
