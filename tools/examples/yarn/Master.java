// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.hadoop.yarn.api.ApplicationConstants.Environment;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.UpdatedContainer;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.async.AMRMClientAsync;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.exceptions.YarnRuntimeException;

/**
 * What any application master does: register, beat, start workers, unregister. The heartbeat
 * thread puts its news in queues, so that {@link #work} reads from top to bottom.
 */
abstract class Master extends AMRMClientAsync.AbstractCallbackHandler {
  static final int CONTAINER_MB = 1024;
  private static final int HEARTBEAT_MS = 250;
  private static final int CONNECT_TIMEOUT_MS = 300_000;

  final BlockingQueue<Container> granted = new LinkedBlockingQueue<>();
  final BlockingQueue<Container> resized = new LinkedBlockingQueue<>();
  final NMClient nodes = NMClient.createNMClient();
  AMRMClientAsync<ContainerRequest> scheduler;

  private final YarnConfiguration conf = new YarnConfiguration();
  private ServerSocket listener;

  /** Does the job, and returns a line for the application's report. */
  abstract String work() throws Exception;

  final void run() {
    String host = System.getenv(Environment.NM_HOST.name());
    try {
      listener = new ServerSocket(0, 0, InetAddress.getByName(host));
      listener.setSoTimeout(CONNECT_TIMEOUT_MS);
      nodes.init(conf);
      nodes.start();
      scheduler = AMRMClientAsync.createAMRMClientAsync(HEARTBEAT_MS, this);
      scheduler.init(conf);
      scheduler.start();
      scheduler.registerApplicationMaster(host, -1, "");
      scheduler.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, work(), "");
      System.exit(0);
    } catch (Exception e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  final void ask(int containers) {
    Resource size = Resource.newInstance(CONTAINER_MB, 1);
    for (int i = 0; i < containers; i++) {
      scheduler.addContainerRequest(
          new ContainerRequest(size, null, null, Priority.newInstance(1)));
    }
  }

  final void start(Container container, String command) throws IOException, YarnException {
    nodes.startContainer(
        container, Launch.context(conf, System.getenv(Launch.JAR_VARIABLE), command));
  }

  /** Starts a worker and waits until it has called {@link Link#toMaster}. */
  final Link startWorker(Container container, Class<?> worker, String arguments)
      throws IOException, YarnException {
    String address = listener.getInetAddress().getHostAddress() + " " + listener.getLocalPort();
    start(container, Launch.java(worker.getName(), address + " " + arguments));
    return new Link(listener.accept());
  }

  @Override
  public void onContainersAllocated(List<Container> containers) {
    for (Container container : containers) {
      Collection<ContainerRequest> asked =
          scheduler.getMatchingRequests(container.getAllocationRequestId());
      // Asks are absolute counts, so one that crosses a grant on the wire brings a spare.
      if (asked.isEmpty()) {
        scheduler.releaseAssignedContainer(container.getId());
      } else {
        scheduler.removeContainerRequest(asked.iterator().next());
        granted.add(container);
      }
    }
  }

  @Override
  public void onContainersUpdated(List<UpdatedContainer> updates) {
    updates.forEach(update -> resized.add(update.getContainer()));
  }

  @Override
  public void onError(Throwable cause) {
    cause.printStackTrace();
    // A ResourceManager that goes to standby fails the call in flight with this. Beats go on.
    if (!(cause instanceof YarnRuntimeException)) {
      System.exit(1);
    }
  }

  @Override
  public void onShutdownRequest() {
    System.exit(1);
  }

  /** A worker that dies shows as a broken link. */
  @Override
  public void onContainersCompleted(List<ContainerStatus> statuses) {}

  @Override
  public void onNodesUpdated(List<NodeReport> reports) {}

  @Override
  public float getProgress() {
    return 0;
  }
}
