// SPDX-License-Identifier: Apache-2.0
package leftmost.load;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.hadoop.yarn.YarnUncaughtExceptionHandler;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.LeftmostMXBean;

/**
 * The process that {@link OwnRm} starts: Hadoop's ResourceManager, without its web pages. It
 * answers each line of its input with its state. It ends when its input does, and so never outlives
 * load.
 *
 * <p>Usage: RmMain FOLDER-TO-REMOVE
 */
public final class RmMain {
  /** Begins a reply, since the JVM may write to the same stream. */
  static final String REPLY = "leftmost-load ";
  static final String CPU = "cpu_s";
  static final String GC = "gc_s";
  static final String THREAD = "thread_s";
  static final String LOCK = "lock_s";
  static final String LOCK_CPU = "lock_cpu_s";
  static final String FAULT = "fault";

  private static final long STOP_S = 15;
  private static final String EVENT_THREAD = "SchedulerEventDispatcher:Event Processor";
  private static final LockClock LOCK_CLOCK = new LockClock();

  private RmMain() {}

  public static void main(String[] args) throws InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler(new YarnUncaughtExceptionHandler());
    ResourceManager rm = new ResourceManager() {
      @Override
      protected void startWepApp() {}

      @Override
      protected ResourceScheduler createScheduler() {
        ResourceScheduler made = super.createScheduler();

        LOCK_CLOCK.install(made);
        return made;
      }
    };
    try {
      rm.init(new YarnConfiguration());
      rm.start();
      while (System.in.read() >= 0) {
        reply(adapterFault());
      }
    } catch (Throwable e) {
      reply("the ResourceManager did not start: " + Failure.cause(ExceptionUtils.getRootCause(e)));
    }
    Thread stopping = new Thread(rm::stop);
    stopping.start();
    stopping.join(TimeUnit.SECONDS.toMillis(STOP_S));
    if (!args[0].isEmpty()) {
      FileUtils.deleteQuietly(new File(args[0]));
    }
    Runtime.getRuntime().halt(0);
  }

  private static void reply(String fault) {
    Cpu cpu = Cpu.ofThisProcess();
    ObjectNode state =
        JsonNodeFactory.instance.objectNode().put(CPU, cpu.seconds).put(GC, cpu.gcSeconds);
    state.put(THREAD, eventThreadSeconds())
        .put(LOCK, LOCK_CLOCK.seconds())
        .put(LOCK_CPU, LOCK_CLOCK.cpuSeconds());
    System.out.println(REPLY + (fault == null ? state : state.put(FAULT, fault)));
  }

  private static double eventThreadSeconds() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();

    return Arrays.stream(threads.getThreadInfo(threads.getAllThreadIds()))
        .filter(thread -> thread != null && thread.getThreadName().equals(EVENT_THREAD))
        .mapToDouble(thread -> threads.getThreadCpuTime(thread.getThreadId()) / 1e9)
        .sum();
  }

  /** After a fallback, the figures would be the stock scheduler's under leftmost's name. */
  private static String adapterFault() throws MalformedObjectNameException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    ObjectName name = new ObjectName(LeftmostMXBean.NAME);
    if (!server.isRegistered(name)) {
      return null;
    }
    LeftmostMXBean bean = JMX.newMXBeanProxy(server, name, LeftmostMXBean.class);
    return bean.getFallbacks() + bean.getRebuilds() == 0
        ? null
        : "leftmost has fallen back, or was rebuilt: " + bean.getLastError();
  }
}
