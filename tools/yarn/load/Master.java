// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Runs one job after another, and calls the ResourceManager once a round. */
final class Master implements Pace.Actor {
  /** A new application is usually ready in a few milliseconds. */
  private static final long POLL_MS = 5;
  private static final int POLLS = 2;

  private final Load load;
  private final int index;
  private final SplittableRandom random;

  /** The rest is guarded by this. The application is null between jobs. */
  private Application app;
  private Job job;
  private boolean first = true;
  private boolean served;
  private long arrivedNs;
  private long calledNs;

  /** Those whose end the ResourceManager has yet to tell of, and all that the job has had. */
  private final Map<ContainerId, Grant> held = new HashMap<>();
  private final Set<ContainerId> seen = new HashSet<>();
  private final List<ContainerId> surplus = new ArrayList<>();

  Master(Load load, int index, SplittableRandom random) {
    this.load = load;
    this.index = index;
    this.random = random;
  }

  /** Adds how many containers its application should have in the ResourceManager's books. */
  synchronized void countInto(Map<ApplicationId, Integer> containers) {
    if (app != null && app.queue != null) {
      containers.put(app.id, held.size());
    }
  }

  @Override
  public synchronized void turn(long dueNs)
      throws IOException, YarnException, InterruptedException {
    try {
      if (app == null && !load.frozen) {
        submit();
      }
      if (app != null && (app.queue != null || register())) {
        call();
      }
    } catch (IOException | YarnException e) {
      if (app == null) {
        throw e;
      }
      giveUp(e);
    }
  }

  private void submit() throws IOException, YarnException {
    arrivedNs = System.nanoTime();
    app = new Application(load.link);
    try {
      app.submit("job" + index, load.options.queues.get(index % load.options.queues.size()));
    } catch (YarnException e) {
      reject(Failure.cause(e));
    }
  }

  private boolean register() throws IOException, YarnException, InterruptedException {
    for (int polls = 0; polls < POLLS; polls++) {
      TimeUnit.MILLISECONDS.sleep(POLL_MS);
      ApplicationReport report = app.report();
      if (report.getFinishTime() > 0) {
        reject(report.getDiagnostics());
        break;
      }
      if (report.getAMRMToken() != null) {
        app.register(report);
        load.countsVcores = app.countsVcores;
        load.books.accepted();
        drawJob();
        return true;
      }
    }
    return false;
  }

  private void reject(String why) {
    load.books.rejected(why);
    end();
  }

  /** Sizes vary, or all jobs would fall into step. The first is found part-way through. */
  private void drawJob() {
    double part = first ? 1 - Math.sqrt(random.nextDouble()) : random.nextDouble();
    int tasks = 1 + (int) (part * (2 * load.meanTasks - 1));
    job = new Job(tasks, load.layout, load.options, random.split());
    first = served = false;
    calledNs = System.nanoTime();
  }

  private void call() throws IOException, YarnException {
    long sinceNs = calledNs;
    calledNs = System.nanoTime();
    List<ResourceRequest> asks = load.frozen
        ? Collections.singletonList(Job.ask(ResourceRequest.ANY, 0))
        : job.asks(calledNs);
    AllocateResponse reply = app.allocate(asks, surplus, load.strangeHosts);
    surplus.clear();
    assign(reply.getAllocatedContainers(), sinceNs);
    reply.getCompletedContainersStatuses().forEach(this::ended);
    if (job.unfinished == 0) {
      checkNoneIsLeft();
      app.finish();
      load.tally.jobFinished();
      end();
    }
  }

  /** A grant that never reached us would go with the application, before the last audit. */
  private void checkNoneIsLeft() throws IOException, YarnException {
    int booked = app.report().getApplicationResourceUsageReport().getNumUsedContainers();
    if (booked > surplus.size()) {
      load.books.error(Console.format(
          "%s has ended, and the ResourceManager has %d more containers for it than it was told of",
          app.id, booked - surplus.size()));
    }
  }

  /** As MapReduce's master does, it makes all the local matches first. */
  private void assign(List<Container> containers, long sinceNs) throws IOException {
    long nowNs = System.nanoTime();
    List<Grant> grants = new ArrayList<>();
    for (Container container : containers) {
      Node node = load.layout.byId.get(container.getNodeId());
      if (!seen.add(container.getId())) {
        load.books.error(container.getId() + " was granted twice");
      } else if (node == null) {
        release(container.getId());
      } else {
        grants.add(new Grant(container, node, app.queue, sinceNs, nowNs));
      }
    }
    for (Locality locality : Locality.values()) {
      grants.removeIf(grant -> start(grant, locality, nowNs));
    }
    grants.forEach(grant -> release(grant.id));
  }

  private boolean start(Grant grant, Locality locality, long nowNs) {
    grant.task = job.take(grant.node, locality);
    if (grant.task == null) {
      return false;
    }
    held.put(grant.id, grant);
    grant.node.start(grant, nowNs);
    load.usage.started(locality);
    load.tally.container(
        locality, Math.max(grant.madeNs - grant.task.askedNs, 0), nowNs - grant.task.askedNs);
    if (!served) {
      load.tally.firstTask(nowNs - arrivedNs);
    }
    served = true;
    return true;
  }

  private void release(ContainerId container) {
    surplus.add(container);
    load.tally.surplus();
  }

  private void ended(ContainerStatus status) {
    Grant grant = held.remove(status.getContainerId());
    if (grant == null) {
      // It was surplus, or was killed before we had collected it.
      return;
    }
    if (status.getExitStatus() == ContainerExitStatus.SUCCESS && grant.finished) {
      job.unfinished--;
      return;
    }
    if (status.getExitStatus() == ContainerExitStatus.PREEMPTED) {
      load.tally.preempted();
    } else {
      load.books.error(Console.format("%s was lost, with status %d: %s", grant.id,
          status.getExitStatus(), status.getDiagnostics()));
    }
    grant.killed = true;
    job.want(grant.task);
  }

  /** No job is carried over a restart, and that is no error. */
  private void giveUp(Exception cause) throws IOException, YarnException {
    if (load.link.newId().getClusterTimestamp() == app.id.getClusterTimestamp()) {
      load.books.error(app.id + ": " + Failure.cause(cause));
    }
    held.values().forEach(grant -> grant.killed = true);
    load.link.kill(app.id);
    end();
  }

  synchronized void end() {
    if (app != null) {
      app.close();
    }
    app = null;
    held.clear();
    seen.clear();
    surplus.clear();
  }
}
