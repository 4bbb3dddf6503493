// SPDX-License-Identifier: Apache-2.0
package leftmost.tests;

import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.YarnApplicationAttemptState;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.AMRMClient.ContainerRequest;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.client.api.NMTokenCache;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * Runs jobs of sleeping tasks at set times. Their masters are threads of this process, so that no
 * job's time depends on how soon a JVM starts. Each argument is SECONDS:QUEUE:TASKSxSECONDS.
 */
public final class Timetable {
  private static final int CALL_MS = 500;

  private final YarnConfiguration conf = new YarnConfiguration();
  private final YarnClient client = YarnClient.createYarnClient();
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private ApplicationId submit(String queue) throws Exception {
    ApplicationSubmissionContext job = client.createApplication().getApplicationSubmissionContext();
    job.setQueue(queue);
    job.setUnmanagedAM(true);
    job.setAMContainerSpec(ContainerLaunchContext.newInstance(null, null, null, null, null, null));
    ApplicationId id = client.submitApplication(job);
    while (client.getApplicationAttempts(id).stream().noneMatch(attempt
        -> attempt.getYarnApplicationAttemptState() == YarnApplicationAttemptState.LAUNCHED)) {
      Thread.sleep(50);
    }
    return id;
  }

  private static void ask(AMRMClient<ContainerRequest> scheduler, List<ContainerRequest> asked) {
    asked.add(
        new ContainerRequest(Resource.newInstance(1024, 1), null, null, Priority.newInstance(1)));
    scheduler.addContainerRequest(asked.get(asked.size() - 1));
  }

  /** It ends at a set time, however long the node takes to launch it. */
  private static ContainerLaunchContext sleepUntil(long endMs) {
    String left = "(" + endMs + " - $(date +%s%3N))";
    return ContainerLaunchContext.newInstance(Collections.emptyMap(), Collections.emptyMap(),
        Collections.singletonList("sleep $((" + left + " > 0 ? " + left + " : 0))e-3"), null, null,
        null);
  }

  private Void master(int tasks, double seconds) throws Exception {
    List<ContainerRequest> asked = new ArrayList<>();
    List<Future<?>> launches = new ArrayList<>();
    NMTokenCache tokens = new NMTokenCache();
    try (AMRMClient<ContainerRequest> scheduler = AMRMClient.createAMRMClient();
         NMClient nodes = NMClient.createNMClient()) {
      scheduler.setNMTokenCache(tokens);
      scheduler.init(conf);
      scheduler.start();
      nodes.setNMTokenCache(tokens);
      nodes.cleanupRunningContainersOnStop(false);
      nodes.init(conf);
      nodes.start();
      scheduler.registerApplicationMaster("localhost", -1, "");
      while (asked.size() < tasks) {
        ask(scheduler, asked);
      }
      for (int left = tasks; left > 0; Thread.sleep(CALL_MS)) {
        AllocateResponse answer = scheduler.allocate(0);
        long endMs = System.currentTimeMillis() + Math.round(1000 * seconds);
        for (Container container : answer.getAllocatedContainers()) {
          if (asked.isEmpty()) {
            scheduler.releaseAssignedContainer(container.getId());
          } else {
            scheduler.removeContainerRequest(asked.remove(0));
            // As in real masters, a launch holds up neither the next one nor the next call.
            launches.add(threads.submit(() -> nodes.startContainer(container, sleepUntil(endMs))));
          }
        }
        for (ContainerStatus status : answer.getCompletedContainersStatuses()) {
          if (status.getExitStatus() == ContainerExitStatus.SUCCESS) {
            left--;
          } else if (status.getExitStatus() == ContainerExitStatus.PREEMPTED) {
            ask(scheduler, asked);
          }
        }
      }
      for (Future<?> launch : launches) {
        launch.get();
      }
      scheduler.unregisterApplicationMaster(FinalApplicationStatus.SUCCEEDED, "", "");
    }
    return null;
  }

  private Void run(String[] job) throws Exception {
    Thread.sleep(Math.round(1000 * Double.parseDouble(job[0])));
    ApplicationId id = submit(job[1]);
    UserGroupInformation master = UserGroupInformation.createRemoteUser(id.toString());
    master.addToken(client.getAMRMToken(id));
    return master.doAs((PrivilegedExceptionAction<Void>) ()
                           -> master(Integer.parseInt(job[2]), Double.parseDouble(job[3])));
  }

  public static void main(String[] args) throws Exception {
    Timetable timetable = new Timetable();
    timetable.client.init(timetable.conf);
    timetable.client.start();
    // The first call is much slower than the rest.
    timetable.client.createApplication();
    List<Future<Void>> jobs = new ArrayList<>();
    for (String job : args) {
      jobs.add(timetable.threads.submit(() -> timetable.run(job.split("[:x]"))));
    }
    try {
      for (Future<Void> job : jobs) {
        job.get();
      }
    } finally {
      timetable.threads.shutdownNow();
    }
  }
}
