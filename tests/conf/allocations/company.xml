<?xml version="1.0"?>
<allocations>
  <queue name="prod">
    <weight>3</weight>
    <minResources>262144 mb, 64 vcores</minResources>
    <queue name="etl">
      <minResources>131072 mb, 32 vcores</minResources>
      <minSharePreemptionTimeout>60</minSharePreemptionTimeout>
    </queue>
    <queue name="reports">
      <schedulingPolicy>fifo</schedulingPolicy>
      <maxRunningApp>5</maxRunningApp>
    </queue>
  </queue>
  <queue name="users" type="parent">
    <maxResources>50%</maxResources>
    <maxChildResources>memory-mb=65536, vcores=32</maxChildResources>
  </queue>
  <userMaxAppsDefault>10</userMaxAppsDefault>
  <queuePlacementPolicy>
    <rule name="specified" create="false"/>
    <rule name="nestedUserQueue">
      <rule name="default" queue="users"/>
    </rule>
  </queuePlacementPolicy>
</allocations>
