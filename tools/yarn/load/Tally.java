// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import java.util.Arrays;

/** What was measured over some time. Any thread may add to it; once closed, it stays as it is. */
final class Tally {
  final int nodes;
  final int apps;
  final Times latency = new Times();
  final Times askToGrant = new Times();
  final Times askToHand = new Times();
  final Times firstTask = new Times();
  final long[] byLocality = new long[Locality.values().length];
  long heartbeats, surplus, preempted, jobsFinished;

  /** Set when it is closed. */
  double seconds, utilization;
  Cpu generator;

  /** Null unless the ResourceManager is our own. */
  Cpu rm;

  private boolean closed;

  Tally(int nodes, int apps) {
    this.nodes = nodes;
    this.apps = apps;
  }

  static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
  }

  private synchronized void count(Runnable change) {
    if (!closed) {
      change.run();
    }
  }

  synchronized void close() {
    closed = true;
  }

  void heartbeat(long latencyNs) {
    count(() -> {
      heartbeats++;
      latency.add(latencyNs);
    });
  }

  void container(Locality locality, long toGrantNs, long toHandNs) {
    count(() -> {
      byLocality[locality.ordinal()]++;
      askToGrant.add(toGrantNs);
      askToHand.add(toHandNs);
    });
  }

  void firstTask(long waitedNs) {
    count(() -> firstTask.add(waitedNs));
  }

  void surplus() {
    count(() -> surplus++);
  }

  void preempted() {
    count(() -> preempted++);
  }

  void jobFinished() {
    count(() -> jobsFinished++);
  }

  synchronized long heartbeats() {
    return heartbeats;
  }

  /** Those that ran a task. */
  synchronized long containers() {
    return Arrays.stream(byLocality).sum();
  }

  double part(Locality locality) {
    return ratio(byLocality[locality.ordinal()], containers());
  }

  double perSecond(double count) {
    return ratio(count, seconds);
  }

  double microsAContainer(double timeS) {
    return ratio(timeS * 1e6, containers());
  }
}
