// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import leftmost.load.Timeline.Sample;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmLibrary;

/** What goes on the HTML page. The code that draws every other page draws it, through page.c. */
final class Page {
  private Page() {}

  static void prepare() {
    try {
      LmLibrary.loadFromJar("libleftmost-page.so");
    } catch (IOException | LinkageError e) {
      throw new Failure("--html needs the jar's native code, which cannot be loaded: " + e);
    }
  }

  static byte[] draw(Timeline timeline, Tally tally, Books books, Scheduler scheduler) {
    long report = begin(bytes("leftmost load, over Hadoop's RPC"));
    if (scheduler != null) {
      fact(report, "Scheduler", "%s", scheduler);
      fact(report, "CPU", "%.0f \u00b5s a container, in the whole process",
          tally.microsAContainer(tally.rm.seconds));
    }
    fact(report, "Nodes", "%d", tally.nodes);
    fact(report, "Applications", "%d", tally.apps);
    fact(report, "Heartbeats", "%.0f a second", tally.perSecond(tally.heartbeats));
    fact(report, "Containers", "%.0f a second", tally.perSecond(tally.containers()));
    fact(report, "Busy", "%.1f%%", 100 * tally.utilization);
    fact(report, "Node-local", "%.1f%%", 100 * tally.part(Locality.NODE));
    fact(report, "Latency, p99", "%.2f ms", tally.latency.quantile(0.99) / 1e6);
    fact(report, "From ask to grant", "median %.0f ms, p99 %.0f ms",
        tally.askToGrant.quantile(0.5) / 1e6, tally.askToGrant.quantile(0.99) / 1e6);
    fact(report, "Errors", "%d", books.errors());
    addSamples(report, timeline.samples);
    timeline.marks.forEach((seconds, label) -> mark(report, seconds, bytes(label)));
    tally.latency.values().forEach(ns -> time(report, true, ns));
    tally.firstTask.values().forEach(ns -> time(report, false, ns));
    return end(report);
  }

  /** Each stands for the time until the next. */
  private static void addSamples(long report, List<Sample> samples) {
    for (int i = 0; i < samples.size(); i++) {
      Sample from = samples.get(i);
      Sample to = samples.get(Math.min(i + 1, samples.size() - 1));
      double meanMb = Tally.ratio(to.mbSeconds - from.mbSeconds, to.seconds - from.seconds);
      sample(report, from.seconds, to.clusterMb,
          Math.max(0, Math.min(Math.round(meanMb), to.clusterMb)), from.started);
      to.queueMb.forEach((name, mb) -> queue(report, bytes(name), mb));
    }
  }

  private static void fact(long report, String label, String format, Object... values) {
    fact(report, bytes(label), bytes(Console.format(format, values)));
  }

  private static byte[] bytes(String text) {
    return Console.clean(text).getBytes(StandardCharsets.UTF_8);
  }

  private static native long begin(byte[] title);

  private static native void fact(long report, byte[] label, byte[] value);

  private static native void mark(long report, double seconds, byte[] label);

  /** The grants are totals, by Locality. */
  private static native void sample(
      long report, double seconds, long clusterMb, long usedMb, long[] grants);

  private static native void queue(long report, byte[] name, long usedMb);

  /** A heartbeat's latency, or else a job's wait. */
  private static native void time(long report, boolean heartbeat, long ns);

  /** Frees the report. */
  private static native byte[] end(long report);
}
