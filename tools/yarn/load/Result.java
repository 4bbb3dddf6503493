// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** A run's summary, as text and as JSON. The keys are those of "leftmost load", and some more. */
final class Result {
  private final Load load;
  private final Driver driver;
  private final Tally tally;

  /** Null unless the ResourceManager is our own. */
  private final Scheduler scheduler;

  Result(Load load, Driver driver, Scheduler scheduler) {
    this.load = load;
    this.driver = driver;
    this.scheduler = scheduler;
    tally = driver.best;
  }

  static ObjectNode figures(Tally tally) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    json.put("heartbeats_per_s", tally.perSecond(tally.heartbeats));
    json.put("containers_per_s", tally.perSecond(tally.containers()));
    quantiles(json.putObject("latency_us"), tally.latency, 1e3);
    quantiles(json.putObject("ask_to_grant_ms"), tally.askToGrant, 1e6);
    quantiles(json.putObject("ask_to_hand_ms"), tally.askToHand, 1e6);
    json.put("nodes", tally.nodes).put("apps", tally.apps).put("seconds", tally.seconds);
    json.put("heartbeats", tally.heartbeats).put("containers", tally.containers());
    json.put("jobs_finished", tally.jobsFinished).put("utilization", tally.utilization);
    for (Locality locality : Locality.values()) {
      json.put(locality.key, tally.part(locality));
    }
    json.put("surplus", tally.surplus).put("resizes", 0).put("preempted", tally.preempted);
    json.put("generator_cores", tally.perSecond(tally.generator.seconds));
    if (tally.rm != null) {
      json.putObject("rm")
          .put("cpu_us_per_container", tally.microsAContainer(tally.rm.seconds))
          .put("thread_us_per_container", tally.microsAContainer(tally.rm.threadSeconds))
          .put("lock_us_per_container", tally.microsAContainer(tally.rm.lockSeconds))
          .put("lock_cpu_us_per_container", tally.microsAContainer(tally.rm.lockCpuSeconds))
          .put("cores", tally.perSecond(tally.rm.seconds))
          .put("gc_paused", tally.perSecond(tally.rm.gcSeconds));
    }
    return json;
  }

  private static void quantiles(ObjectNode json, Times times, double unitNs) {
    json.put("p50", times.quantile(0.5) / unitNs).put("p99", times.quantile(0.99) / unitNs);
    json.put("p999", times.quantile(0.999) / unitNs).put("max", times.quantile(1) / unitNs);
  }

  void printJson() {
    ObjectNode json = figures(tally);
    json.put("errors", load.books.errors()).put("rejected", load.books.rejected());
    json.put("restarts", load.books.restarts());
    if (scheduler != null) {
      json.put("scheduler", scheduler.toString());
    }
    if (driver.search != null) {
      json.set(load.options.grow > 0 ? "grow" : "ramp", driver.search);
    }
    System.out.println(json.toPrettyString());
  }

  void printText() {
    if (load.options.rampMs > 0) {
      print("Highest rate with p99 within %s ms: %.0f heartbeats/s", load.options.rampMs,
          driver.search.get("best_rate").asDouble());
    } else if (load.options.grow > 0) {
      print("Most nodes kept %.0f%% busy: %d", 100 * Driver.BUSY,
          driver.search.get("most_nodes").asInt());
    }
    print("%d nodes and %d applications, for %.1f s%s", tally.nodes, tally.apps, tally.seconds,
        scheduler == null ? "" : ", under " + scheduler);
    print("  %-10s  %.0f/s", load.options.ping ? "pings" : "heartbeats",
        tally.perSecond(tally.heartbeats));
    print("  latency     %s", spread(tally.latency, 1e3, "us"));
    print("  containers  %.0f/s, %.1f%% node-local, cluster %.1f%% busy",
        tally.perSecond(tally.containers()), 100 * tally.part(Locality.NODE),
        100 * tally.utilization);
    print("  ask, grant  %s", spread(tally.askToGrant, 1e6, "ms"));
    print("  in hand     %s", spread(tally.askToHand, 1e6, "ms"));
    print("  jobs        %d finished, %d rejected, %d containers preempted", tally.jobsFinished,
        load.books.rejected(), tally.preempted);
    if (tally.rm != null) {
      print("  CPU         %.0f us a container, %.2f cores; the generator took %.2f more",
          tally.microsAContainer(tally.rm.seconds), tally.perSecond(tally.rm.seconds),
          tally.perSecond(tally.generator.seconds));
      print(
          "  scheduler   %.0f us a container on its thread, %.0f us under its lock, of which %.0f us is CPU",
          tally.microsAContainer(tally.rm.threadSeconds),
          tally.microsAContainer(tally.rm.lockSeconds),
          tally.microsAContainer(tally.rm.lockCpuSeconds));
    }
    if (load.books.restarts() > 0) {
      print("  restarts    %d", load.books.restarts());
    }
    print("  errors      %d%s", load.books.errors(),
        load.books.errors() > 0 ? "" : "; the ResourceManager's books agree with ours");
  }

  private static String spread(Times times, double unitNs, String unit) {
    return Console.format("p50 %.0f %5$s, p99 %.0f %5$s, p99.9 %.0f %5$s, max %.0f %5$s",
        times.quantile(0.5) / unitNs, times.quantile(0.99) / unitNs, times.quantile(0.999) / unitNs,
        times.quantile(1) / unitNs, unit);
  }

  private static void print(String format, Object... arguments) {
    System.out.println(Console.format(format, arguments));
  }
}
