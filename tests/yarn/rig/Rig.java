// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.security.YarnAuthorizationProvider;
import org.apache.hadoop.yarn.server.resourcemanager.AdminService;
import org.apache.hadoop.yarn.server.resourcemanager.ApplicationMasterService;
import org.apache.hadoop.yarn.server.resourcemanager.ClientRMService;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceTrackerService;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptRegistrationEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.AbstractYarnScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeftmostCapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmSupervisor;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * A real ResourceManager in this process, with simulated nodes and masters that call it without
 * RPC. Its events wait until the caller pumps them, and its scheduler's clock is the caller's.
 */
final class Rig implements AutoCloseable {
  static final int NODES_A_RACK = 40;

  private static final String CAPACITY = "yarn.scheduler.capacity.";

  /** Hosts are loopback literals, so nothing is looked up: 127.1.RACK.NODE. */
  public static final class Racks implements DNSToSwitchMapping {
    @Override
    public List<String> resolve(List<String> hosts) {
      return hosts.stream().map(Rig::rackOf).collect(Collectors.toList());
    }

    @Override
    public void reloadCachedMappings() {}

    @Override
    public void reloadCachedMappings(List<String> hosts) {}
  }

  /** A submission's own call has failed. */
  static final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1;

    Refused(Exception cause) {
      super(cause);
    }
  }

  private static final class Pump extends AsyncDispatcher {
    private final BlockingQueue<Event<?>> events = new LinkedBlockingQueue<>();

    @Override
    @SuppressWarnings("rawtypes")
    public EventHandler<Event> getEventHandler() {
      return events::add;
    }

    @Override
    protected void serviceStart() {}

    /** Hadoop's own dispatch() would exit the JVM on an exception. */
    @SuppressWarnings({"rawtypes", "unchecked"})
    synchronized void drain() {
      for (Event event = events.poll(); event != null; event = events.poll()) {
        eventDispatchers.get(event.getType().getDeclaringClass()).handle(event);
      }
    }
  }

  /** It opens no port and launches no master. */
  private final class Manager extends ResourceManager {
    @Override
    protected Dispatcher createDispatcher() {
      return pump;
    }

    @Override
    protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
      return event -> {
        if (event.getType() == SchedulerEventType.NODE_UPDATE) {
          heartbeats.accept(event);
        } else {
          scheduler.handle(event);
        }
      };
    }

    @Override
    protected ApplicationMasterLauncher createAMLauncher() {
      return new ApplicationMasterLauncher(rmContext) {
        @Override
        public void handle(AMLauncherEvent event) {}
      };
    }

    @Override
    protected ClientRMService createClientRMService() {
      return new ClientRMService(rmContext, scheduler, rmAppManager, applicationACLsManager,
          queueACLsManager, rmContext.getRMDelegationTokenSecretManager()) {
        @Override
        protected void serviceStart() {}
      };
    }

    @Override
    protected ApplicationMasterService createApplicationMasterService() {
      return new ApplicationMasterService(rmContext, scheduler) {
        @Override
        protected void serviceStart() {}
      };
    }

    @Override
    protected ResourceTrackerService createResourceTrackerService() {
      return new ResourceTrackerService(rmContext, nodesListManager, nmLivelinessMonitor,
          rmContext.getContainerTokenSecretManager(), rmContext.getNMTokenSecretManager()) {
        @Override
        protected void serviceStart() {}
      };
    }

    @Override
    protected AdminService createAdminService() {
      return new AdminService(this) {
        @Override
        protected void startServer() {}
      };
    }

    @Override
    protected void startWepApp() {}
  }

  final ResourceManager rm = new Manager();
  final List<SimNode> nodes = new CopyOnWriteArrayList<>();
  final Map<NodeId, SimNode> nodesById = new ConcurrentHashMap<>();
  final List<SimMaster> masters = new CopyOnWriteArrayList<>();
  volatile long nowMs = System.currentTimeMillis();

  /** Receives each heartbeat on its way to the scheduler. */
  Consumer<SchedulerEvent> heartbeats = event -> scheduler().handle(event);

  private final Pump pump = new Pump();
  private final Path allocations;
  private final boolean capacity;
  private int nextApp = 1;

  static String host(int node) {
    return "127.1." + node / NODES_A_RACK + "." + (1 + node % NODES_A_RACK);
  }

  static String rackOf(String host) {
    String[] parts = host.split("\\.");
    return "/rack" + (parts.length == 4 ? parts[2] : "");
  }

  /**
   * The settings are "property=value". The queues are the body of an allocation file or, for
   * LeftmostCapacityScheduler, lines such as "root.queues=a,b".
   */
  Rig(Path folder, String queues, String... settings) throws IOException {
    allocations = folder.resolve("fair-scheduler.xml");
    capacity = queues.startsWith("root.");
    DefaultMetricsSystem.setMiniClusterMode(true);
    OneKey.install();
    try {
      rm.init(configuration(queues, settings));
      scheduler().setClock(() -> nowMs);
      rm.start();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  private Configuration configuration(String queues, String... settings) throws IOException {
    Configuration conf = new YarnConfiguration();
    conf.set("yarn.resourcemanager.hostname", "127.0.0.1");
    conf.set("net.topology.node.switch.mapping.impl", Racks.class.getName());
    conf.set(YarnConfiguration.RM_SCHEDULER, LeftmostScheduler.class.getName());
    conf.setInt(YarnConfiguration.RM_AM_EXPIRY_INTERVAL_MS, 3_600_000);
    conf.setInt(YarnConfiguration.RM_NM_EXPIRY_INTERVAL_MS, 3_600_000);
    // The default is one folder in /tmp, which suites that run together would share.
    conf.set("yarn.node-attribute.fs-store.root-dir",
        allocations.resolveSibling("attributes").toUri().toString());
    conf.set(LmKnobs.STATE_DIR, allocations.resolveSibling("state").toString());
    conf.set("yarn.scheduler.fair.allocation.file", allocations.toString());
    conf.set("yarn.scheduler.fair.assignmultiple", "true");
    conf.set("yarn.scheduler.fair.dynamic.max.assign", "false");
    conf.set("yarn.scheduler.fair.update-interval-ms", "0");
    if (capacity) {
      conf.set(YarnConfiguration.RM_SCHEDULER, LeftmostCapacityScheduler.class.getName());
      conf.set(LmKnobs.PREFIX + LmKnobs.UPDATE_INTERVAL, "0");
    }
    write(queues, conf);
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      conf.set(parts[0], parts[1]);
    }
    ResourceUtils.resetResourceTypes(conf);
    return conf;
  }

  @Override
  public void close() {
    rm.stop();
    QueueMetrics.clearQueueMetrics();
    DefaultMetricsSystem.shutdown();
    YarnAuthorizationProvider.destroy();
  }

  AbstractYarnScheduler<?, ?> scheduler() {
    return (AbstractYarnScheduler<?, ?>) rm.getResourceScheduler();
  }

  LeftmostScheduler leftmost() {
    return (LeftmostScheduler) scheduler();
  }

  LmSupervisor supervisor() {
    return scheduler() instanceof LeftmostCapacityScheduler host ? host.supervisor
                                                                 : leftmost().supervisor;
  }

  private void write(String queues, Configuration conf) throws IOException {
    if (!capacity) {
      Files.writeString(allocations, "<allocations>" + queues + "</allocations>");
      return;
    }
    conf.getPropsWithPrefix(CAPACITY).keySet().forEach(name -> conf.unset(CAPACITY + name));
    conf.set(CAPACITY + "schedule-asynchronously.enable", "false");
    conf.set(CAPACITY + "maximum-am-resource-percent", "1");
    conf.set(CAPACITY + "per-node-heartbeat.maximum-offswitch-assignments", "1000");
    for (String line : queues.trim().split("\\s+")) {
      String[] parts = line.split("=", 2);
      conf.set(CAPACITY + parts[0], parts[1]);
    }
  }

  void reload(String queues) throws IOException {
    Configuration conf = new Configuration(rm.getConfig());
    write(queues, conf);
    scheduler().reinitialize(conf, rm.getRMContext());
  }

  void pump() {
    pump.drain();
  }

  void send(Event<?> event) {
    pump.events.add(event);
    pump();
  }

  /** For what passes through the state store, which has a thread of its own. */
  void await(String what, BooleanSupplier done) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    for (pump(); !done.getAsBoolean(); pump()) {
      if (System.nanoTime() > deadline) {
        throw new AssertionError("gave up waiting for " + what);
      }
      LockSupport.parkNanos(100_000);
    }
  }

  /** Each slot is 1024 MB and one core. */
  static Resource slots(int slots) {
    return Resource.newInstance(1024L * slots, slots);
  }

  void addNodes(int count, Resource size) {
    for (int i = 0; i < count; i++) {
      SimNode node = new SimNode(this, host(nodes.size()), size);
      nodes.add(node);
      nodesById.put(node.id, node);
      node.register();
    }
  }

  void addLabel(String name, boolean exclusive) throws IOException {
    rm.getRMContext().getNodeLabelManager().addToCluserNodeLabels(
        List.of(NodeLabel.newInstance(name, exclusive)));
  }

  /** Replaces the node's label. */
  void label(int node, String... labels) throws IOException {
    rm.getRMContext().getNodeLabelManager().replaceLabelsOnNode(
        Map.of(nodes.get(node).id, Set.of(labels)));
    pump();
  }

  /** An application with an unmanaged master, not yet submitted. */
  synchronized ApplicationSubmissionContext application(String queue, String... tags) {
    ApplicationId id = ApplicationId.newInstance(ResourceManager.getClusterTimeStamp(), nextApp++);
    ApplicationSubmissionContext context = ApplicationSubmissionContext.newInstance(id, "test",
        queue, null, ContainerLaunchContext.newInstance(null, null, null, null, null, null), true,
        true, 2, slots(1));
    context.setApplicationTags(new HashSet<>(Arrays.asList(tags)));
    return context;
  }

  /** Returns once it is accepted, with an attempt in the scheduler, or rejected. */
  RMApp submit(ApplicationSubmissionContext context) {
    return submit(context, "user");
  }

  RMApp submit(ApplicationSubmissionContext context, String userName) {
    UserGroupInformation user = UserGroupInformation.createRemoteUser(userName);
    try {
      user.doAs((PrivilegedExceptionAction<?>) ()
                    -> rm.getClientRMService().submitApplication(
                        SubmitApplicationRequest.newInstance(context)));
    } catch (IOException | InterruptedException | RuntimeException e) {
      throw new Refused(e);
    }
    RMApp app = rm.getRMContext().getRMApps().get(context.getApplicationId());
    await("the submission to " + context.getQueue(),
        () -> app.getState() == RMAppState.FAILED || isScheduled(app) || isStranded(app));
    return app;
  }

  /** Hadoop accepts some odd names of queues, trips over them later, and leaves it at that. */
  private static boolean isStranded(RMApp app) {
    RMAppAttempt attempt = app.getCurrentAppAttempt();
    return attempt == null ? app.getState() == RMAppState.NEW
                           : attempt.getAppAttemptState() == RMAppAttemptState.FAILED;
  }

  static boolean isScheduled(RMApp app) {
    RMAppAttempt attempt = app.getCurrentAppAttempt();
    return attempt != null
        && (attempt.getAppAttemptState() == RMAppAttemptState.SCHEDULED
            || attempt.getAppAttemptState() == RMAppAttemptState.ALLOCATED
            || attempt.getAppAttemptState() == RMAppAttemptState.LAUNCHED);
  }

  SimMaster start(String queue, String... tags) {
    return start(submit(application(queue, tags)));
  }

  /** Launches the application's master, which must be unmanaged or about to get its container. */
  SimMaster start(RMApp app) {
    RMAppAttempt attempt = app.getCurrentAppAttempt();
    ApplicationAttemptId id = attempt.getAppAttemptId();
    if (!app.getApplicationSubmissionContext().getUnmanagedAM()) {
      await("the master's container",
          () -> attempt.getAppAttemptState() == RMAppAttemptState.ALLOCATED);
      nodesById.get(attempt.getMasterContainer().getNodeId())
          .launch(attempt.getMasterContainer(), Long.MAX_VALUE);
      send(new RMAppAttemptEvent(id, RMAppAttemptEventType.LAUNCHED));
    }
    send(new RMAppAttemptRegistrationEvent(id, "127.0.0.1", 0, ""));
    SimMaster master = new SimMaster(this, attempt);
    masters.add(master);
    return master;
  }

  void kill(SimMaster master) {
    masters.remove(master);
    ApplicationId id = master.id.getApplicationId();
    send(new RMAppEvent(id, RMAppEventType.KILL, "The test is done with it."));
    await("the kill", () -> !scheduler().getSchedulerApplications().containsKey(id));
  }

  /** For a caller that moves the clock in steps of less than a second. */
  List<SimNode> dueNodes() {
    return nodes.stream().filter(SimNode::isDue).toList();
  }

  /** Each second has a pass, a heartbeat from every node, and a call from every master. */
  void run(int seconds) {
    for (int i = 0; i < seconds; i++) {
      nowMs += 1000;
      scheduler().update();
      nodes.forEach(SimNode::beat);
      masters.forEach(SimMaster::call);
      pump();
    }
  }
}
