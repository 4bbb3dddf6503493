// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import javax.management.JMException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ipc.Server;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.QueueInfo;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.SchedulingRequest;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainerEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.ContainerExpiredSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeRemovedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;

/**
 * What either scheduler's overrides call. Each hook lets Hadoop do its part, and then tells the
 * {@link LmMirror}, if there is one. Hadoop keeps its own books, so that pages, ACLs and recovery
 * work as they did and stock scheduling can take over at any moment.
 *
 * <p>Context: any lock up to S may be held, unless a method says otherwise.
 */
public final class LmHooks {
  private static final String AUTOCORRECT =
      "yarn.resourcemanager.scheduler.autocorrect.container.allocation";

  public final LmSupervisor supervisor;

  /** A pass locks queues and then attempts without S, and a move does the reverse. */
  private final Object passLock = new Object();

  private final LmHost host;
  private final LmResizes resizes;
  private final LmAdmission admission;
  private final LmBean bean;
  private final LmRecorder recorder;
  private final LmMetrics metrics;
  private final LmAtOnce atOnce;

  /** Stock allocate then takes S under A, which is safe only if S is held already. */
  private boolean autocorrect;

  /** Hadoop's own part of a hook. */
  public interface Stock<E extends Exception> {
    String run() throws E;
  }

  public LmHooks(LmHost host) {
    this.host = host;
    resizes = new LmResizes(host);
    supervisor = new LmSupervisor(host, resizes);
    admission = new LmAdmission(host, supervisor);
    bean = new LmBean(host, supervisor);
    recorder = new LmRecorder(host, supervisor);
    metrics = new LmMetrics(supervisor);
    atOnce = new LmAtOnce(host, supervisor, recorder);
  }

  /** After Hadoop's. */
  public void init(Configuration conf) {
    autocorrect = conf.getBoolean(AUTOCORRECT, false);
    supervisor.init(conf);
  }

  public void start() {
    supervisor.start();
    bean.register();
    recorder.start();
    metrics.register();
  }

  public void stop() throws JMException {
    recorder.stop();
    supervisor.stop();
    metrics.unregister();
    bean.unregister();
  }

  /**
   * Stock returns why it has kept the old queues, if it does not throw; else null. Context: no S.
   */
  public void reload(Stock<IOException> stock) throws IOException {
    String error = null;
    try {
      error = stock.run();
    } catch (IOException e) {
      error = e.getMessage();
      throw e;
    } finally {
      supervisor.reloaded(error);
    }
  }

  /** Context: S. Returns false if it is for stock to decide. */
  public boolean heartbeat(SchedulerNode node) {
    recorder.heartbeat(node);
    boolean decided = supervisor.run(m -> m.heartbeat.run(node));
    if (!decided) {
      supervisor.extraRoom.withdraw();
    }
    return decided;
  }

  /** Context: no S. */
  public void pass(Runnable stock) {
    synchronized (passLock) {
      if (supervisor.run(m -> m.pass.run())) {
        supervisor.auditIfDue();
      } else {
        host.locked(supervisor.extraRoom::withdraw);
        stock.run();
      }
    }
  }

  /** For any event but a heartbeat. An increase that has expired must be rolled back. */
  public void handle(SchedulerEvent event, Runnable stock) {
    host.locked(() -> {
      if (isExpiredIncrease(event)) {
        rollBack(((ContainerExpiredSchedulerEvent) event).getContainerId(), stock);
        return;
      }
      if (event instanceof NodeRemovedSchedulerEvent) {
        supervisor.extraRoom.without(
            ((NodeRemovedSchedulerEvent) event).getRemovedRMNode().getNodeID(), stock);
      } else {
        stock.run();
      }
      if (event instanceof AppRemovedSchedulerEvent) {
        resizes.forget(((AppRemovedSchedulerEvent) event).getApplicationID());
      }
      recorder.handled(event);
      supervisor.run(m -> m.handled(event));
    });
  }

  public static boolean isExpiredIncrease(SchedulerEvent event) {
    return event instanceof ContainerExpiredSchedulerEvent
        && ((ContainerExpiredSchedulerEvent) event).isIncrease();
  }

  private void rollBack(ContainerId id, Runnable stock) {
    SchedulerApplicationAttempt attempt = host.scheduler.getCurrentAttemptForContainer(id);
    if (attempt != null) {
      resizes.withdraw(id);
      stock.run();
      resizes.apply(attempt);
      supervisor.run(m -> m.growth.changed(id));
    }
  }

  public void resizeNode(NodeId node, Runnable stock) {
    host.locked(() -> {
      supervisor.extraRoom.without(node, stock);
      recorder.nodeChanged(node);
      supervisor.run(m -> m.nodes.resize(node));
    });
  }

  /** Returns false once it has rejected the application. The queue's name is full. */
  public boolean admit(ApplicationId id, String queue) {
    return admission.admit(id, queue);
  }

  public void reject(ApplicationId id, String cause) {
    admission.reject(id, cause);
  }

  /** The queue's name is full. */
  public void checkOpen(String queue) throws YarnException {
    admission.checkOpen(queue);
  }

  public void addApplication(ApplicationId id, Runnable stock) {
    host.locked(() -> {
      stock.run();
      // Hadoop forgets an earlier application with this id.
      supervisor.run(m -> m.apps.remove(id));
    });
  }

  public void addAttempt(ApplicationAttemptId id, Runnable stock) {
    host.locked(() -> {
      stock.run();
      resizes.forget(id.getApplicationId());
      SchedulerApplicationAttempt attempt = host.scheduler.getApplicationAttempt(id);
      if (attempt != null) {
        supervisor.run(m -> m.addAttempt(attempt));
      }
    });
  }

  /** Context: no S. */
  public String move(ApplicationId id, Stock<YarnException> stock) throws YarnException {
    synchronized (passLock) {
      host.lock().lock();
      try {
        String target = stock.run();
        recorder.appChanged(id);
        supervisor.run(m -> m.apps.moved(id));
        return target;
      } finally {
        host.lock().unlock();
      }
    }
  }

  public void priorityChanged(ApplicationId id) {
    recorder.appChanged(id);
    host.locked(() -> supervisor.run(m -> {
      LmApp app = m.apps.get(id);
      if (app != null) {
        m.apps.copyPriority(app);
      }
    }));
  }

  /** Hadoop asks for a queue's report in every call of a master, and reads only name and labels. */
  public boolean isMastersCall() {
    Server caller = Server.get();

    return caller != null && caller == host.context().getApplicationMasterService().getServer();
  }

  /** Adds the states that knobs have set. */
  public QueueInfo withStates(QueueInfo info) {
    supervisor.run(m -> m.knobs.showStates(info, host::findQueue));
    return info;
  }

  /** The requests with constraints may be null. Context: no S. */
  public Allocation allocate(ApplicationAttemptId id, List<ResourceRequest> asks,
      List<SchedulingRequest> constrained, List<String> refused, List<String> allowed,
      ContainerUpdates updates, Supplier<Allocation> stock) {
    checkComplete(asks, constrained);
    return atOnce.addTo(ask(id, asks, constrained, refused, allowed, updates, stock), id);
  }

  /** Lets stock take the call, and copies what it has changed. */
  private Allocation ask(ApplicationAttemptId id, List<ResourceRequest> asks,
      List<SchedulingRequest> constrained, List<String> refused, List<String> allowed,
      ContainerUpdates updates, Supplier<Allocation> stock) {
    boolean resizing = resizes.concern(id.getApplicationId(), updates);
    boolean constraining = constrained != null && !constrained.isEmpty();
    boolean exclusive = resizing || constraining || autocorrect;
    SchedulerApplicationAttempt attempt =
        asks.isEmpty() ? null : host.scheduler.getApplicationAttempt(id);
    boolean forMaster =
        attempt != null && LmApp.needsMaster(attempt) && supervisor.askingForMaster.add(attempt);
    supervisor.asking.lock();
    if (exclusive) {
      host.lock().lock();
    }
    try {
      // Hadoop's autocorrect does the same in its own way.
      LmOnTheWay coming = attempt == null || autocorrect ? LmOnTheWay.NONE : LmOnTheWay.to(attempt);
      Allocation answer = recorder.call(id, asks, stock);
      supervisor.run(m -> LmHeadroom.limit(m, m.apps.get(id.getApplicationId()), answer));
      if (coming != LmOnTheWay.NONE) {
        supervisor.run(
            m -> coming.subtract(m, id.getApplicationId(), asks, answer.getContainers()));
      }
      return recorder.resized(resizing ? resizes.deliver(id, answer) : answer);
    } finally {
      if (forMaster) {
        supervisor.askingForMaster.remove(attempt);
      }
      try {
        supervisor.run(m -> m.asks.asked(id.getApplicationId(), asks, refused, allowed));
        if (constraining) {
          supervisor.run(m -> m.asks.askedWithConstraints(id.getApplicationId(), constrained));
        }
      } finally {
        if (exclusive) {
          host.lock().unlock();
        }
        supervisor.asking.unlock();
      }
    }
  }

  /** The protocol lets these be left out, and Hadoop would note half of such an ask. */
  private static void checkComplete(
      List<ResourceRequest> asks, List<SchedulingRequest> constrained) {
    if (constrained != null && constrained.stream().anyMatch(ask -> ask.getPriority() == null)) {
      throw new IllegalArgumentException("A scheduling request needs a priority");
    }
    if (constrained != null
        && constrained.stream().anyMatch(
            ask -> LmRules.isIncomplete(ask.getPlacementConstraint()))) {
      throw new IllegalArgumentException(
          "A constraint on a node attribute needs a name and a value");
    }
    for (ResourceRequest ask : asks) {
      if (ask.getPriority() == null || ask.getResourceName() == null) {
        throw new IllegalArgumentException(
            "A resource request needs a priority and a resource name");
      }
    }
  }

  /** A master sends one size for all its places, so each run of equal sizes is rounded once. */
  public void normalize(List<ResourceRequest> asks, String queue) {
    Resource most = asks.isEmpty() ? null : host.scheduler.getMaximumResourceCapability(queue);
    Resource asked = null;
    Resource rounded = null;
    for (ResourceRequest ask : asks) {
      if (asked == null || !asked.equals(ask.getCapability())) {
        asked = ask.getCapability();
        rounded = host.scheduler.getNormalizedResource(asked, most);
      }
      ask.setCapability(rounded);
    }
  }

  /** Context: S, which also covers the ask that Hadoop restores afterwards. */
  public void ended(RMContainer container, ContainerStatus status, RMContainerEventType event) {
    recorder.ended(container, status, event);
    resizes.withdraw(container.getContainerId());
    supervisor.run(m -> m.ended(container, status, event));
  }

  /** Context: S. Hadoop has granted a container that the core did not pick. */
  public void grantedByHadoop(RMContainer container) {
    supervisor.run(m -> m.grantedByHadoop(container));
  }

  /** Context: allocate(), which holds S if there are any. */
  public void updateContainers(
      SchedulerApplicationAttempt attempt, ContainerUpdates updates, Runnable stock) {
    List<ContainerId> targets = LmResizes.targets(updates);
    if (targets.isEmpty()) {
      return;
    }
    resizes.prepare(updates);
    stock.run();
    resizes.apply(attempt);
    supervisor.run(m -> targets.forEach(m.growth::changed));
  }

  /** Takes a resize's temporary container. Returns false if it must wait for an event. */
  public boolean releaseTemporary(RMContainer temporary) {
    return host.lock().isHeldByCurrentThread() && resizes.temporaries.add(temporary);
  }
}
