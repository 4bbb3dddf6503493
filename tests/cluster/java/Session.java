// SPDX-License-Identifier: Apache-2.0
package leftmost.examples;

import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.apache.hadoop.yarn.api.records.ContainerStatus;

/**
 * An interactive session: a master that idles until a file appears, and then runs one query. Its
 * report is the milliseconds from the ask to the end of the last task.
 *
 * <p>Arguments: the file, how many tasks the query has, and how many seconds each sleeps.
 */
public final class Session extends Master {
  private final Semaphore finished = new Semaphore(0);
  private final String trigger;
  private final int tasks;
  private final int seconds;

  private Session(String trigger, int tasks, int seconds) {
    this.trigger = trigger;
    this.tasks = tasks;
    this.seconds = seconds;
  }

  @Override
  String work() throws Exception {
    while (!Files.exists(Paths.get(trigger))) {
      Thread.sleep(100);
    }
    long start = System.nanoTime();
    ask(tasks);
    for (int i = 0; i < tasks; i++) {
      start(granted.take(), "sleep " + seconds);
    }
    finished.acquire(tasks);
    return Long.toString((System.nanoTime() - start) / 1_000_000);
  }

  @Override
  public void onContainersCompleted(List<ContainerStatus> statuses) {
    statuses.stream().filter(end -> end.getExitStatus() == 0).forEach(end -> finished.release());
  }

  public static void main(String[] args) {
    new Session(args[0], Integer.parseInt(args[1]), Integer.parseInt(args[2])).run();
  }
}
