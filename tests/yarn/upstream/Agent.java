// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import net.bytebuddy.jar.asm.AnnotationVisitor;
import net.bytebuddy.jar.asm.ClassReader;
import net.bytebuddy.jar.asm.ClassVisitor;
import net.bytebuddy.jar.asm.ClassWriter;
import net.bytebuddy.jar.asm.MethodVisitor;
import net.bytebuddy.jar.asm.Opcodes;
import net.bytebuddy.jar.asm.Type;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.event.DrainDispatcher;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CSAssignment;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.LeftmostCapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.ResourceCommitRequest;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LiveKnob;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmKnobs;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost.LmSupervisor;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Points Hadoop's unmodified tests at leftmost: each scheduler that a test constructs, or that a
 * ResourceManager creates, is exchanged. The agent's argument says for what: "fair", "capacity",
 * "idle" for a CapacityScheduler that never grants, or "stock" for no exchange.
 */
public final class Agent implements ClassFileTransformer {
  /** Of the schedulers made since the runner last looked. */
  static final List<LmSupervisor> MADE = new CopyOnWriteArrayList<>();

  static String mode;

  private static final String SERVER = "org/apache/hadoop/yarn/server/resourcemanager/";
  private static final String FAIR = SERVER + "scheduler/fair/FairScheduler";
  private static final String CAPACITY = SERVER + "scheduler/capacity/CapacityScheduler";

  /**
   * The tests beat straight after an ask, where a cluster would have had a pass between. There are
   * no other passes, so that a result does not depend on the machine's speed.
   */
  private static final class Unhurried extends LeftmostCapacityScheduler {
    @Override
    public void serviceInit(Configuration conf) throws Exception {
      conf.set(LmKnobs.PREFIX + LmKnobs.UPDATE_INTERVAL, "0");
      // They expect a reservation that nothing competes with, and a master on the node that beats.
      conf.set(LmKnobs.PREFIX + "reserve.min_mb", "1");
      conf.set(LmKnobs.PREFIX + "sched.master_nodes", "1");
      super.serviceInit(conf);
    }

    @Override
    protected void nodeUpdate(RMNode node) {
      // As pace() does, but a test may refresh this limit.
      LiveKnob.set(supervisor, "sched.max_remote_assign",
          getConfiguration().getBoolean(
              CapacitySchedulerConfiguration.SCHEDULE_ASYNCHRONOUSLY_ENABLE, false)
              ? 0
              : getConfiguration().getOffSwitchPerHeartbeatLimit());
      update();
      super.nodeUpdate(node);
    }
  }

  private static final class Paced extends LeftmostScheduler {
    private final Thread test = Thread.currentThread();

    /**
     * The test's ResourceManager has a scheduler of its own, which hears of each application on
     * another thread. When it makes the queue, it zeroes the metrics that the two share.
     */
    @Override
    public void update() {
      if (Thread.currentThread() == test
          && getRMContext().getDispatcher() instanceof DrainDispatcher events) {
        events.await();
      }
      super.update();
    }

    @Override
    public void serviceInit(Configuration conf) throws Exception {
      FairSchedulerConfiguration fair = new FairSchedulerConfiguration(conf);
      boolean beats = !conf.getBoolean("yarn.scheduler.fair.continuous-scheduling-enabled", false);
      boolean halves = beats && fair.getAssignMultiple() && fair.isMaxAssignDynamic();
      pace(conf, "sched.max_assign", "1", beats && !fair.getAssignMultiple());
      pace(conf, "sched.assign_half", "1", halves);
      pace(conf, "sched.spread", "0", halves);
      pace(conf, "reserve.min_mb", Long.toString(2 * fair.getIncrementAllocation().getMemorySize()),
          fair.getReservationThresholdIncrementMultiple() == 2);
      super.serviceInit(conf);
    }
  }

  /**
   * The tests count grants and reservations under Hadoop's default limits, which bind leftmost
   * only as knobs.
   */
  private static void pace(Configuration conf, String knob, String value, boolean applies) {
    conf.unset(LmKnobs.PREFIX + knob);
    if (applies) {
      conf.set(LmKnobs.PREFIX + knob, value);
    }
  }

  /** Shows which tests say nothing about scheduling. */
  private static final class Idle extends CapacityScheduler {
    @Override
    public void submitResourceCommitRequest(Resource cluster, CSAssignment assignment) {
      assignment.setResource(Resources.none());
    }

    @Override
    @SuppressWarnings("rawtypes")
    public boolean tryCommit(Resource cluster, ResourceCommitRequest request, boolean pending) {
      return false;
    }
  }

  public static void premain(String argument, Instrumentation instrumentation) {
    mode = argument;
    OneKey.install();
    instrumentation.addTransformer(new Agent());
  }

  public static Object exchange(Object scheduler) {
    if (scheduler.getClass() == FairScheduler.class && mode.equals("fair")) {
      LeftmostScheduler leftmost = new Paced();
      MADE.add(leftmost.supervisor);
      return leftmost;
    }
    if (scheduler.getClass() != CapacityScheduler.class || !mode.matches("capacity|idle")) {
      return scheduler;
    }
    CapacityScheduler other = mode.equals("idle") ? new Idle() : new Unhurried();
    other.setConf(((CapacityScheduler) scheduler).getConf());
    if (other instanceof LeftmostCapacityScheduler leftmost) {
      MADE.add(leftmost.supervisor);
    }
    return other;
  }

  /** Before a round of offers to all nodes, which some tests run in the place of heartbeats. */
  public static CapacityScheduler beforeRound(CapacityScheduler scheduler) {
    scheduler.update();
    return scheduler;
  }

  /** For MockRM's sleeps under {@link Idle}, where most tests would wait 40 s for a master. */
  public static void nap(long ms) {
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(ms) / 50);
  }

  @Override
  public byte[] transform(
      ClassLoader loader, String name, Class<?> was, ProtectionDomain domain, byte[] code) {
    boolean hurried = mode.equals("idle") && (SERVER + "MockRM").equals(name);
    if (name == null || !name.startsWith(SERVER)
        || !(hurried || name.contains("Test") || name.equals(SERVER + "ResourceManager"))) {
      return null;
    }
    ClassWriter writer = new ClassWriter(0);
    new ClassReader(code).accept(new ClassVisitor(Opcodes.ASM9, writer) {
      @Override
      public MethodVisitor visitMethod(
          int access, String method, String type, String signature, String[] thrown) {
        MethodVisitor next = super.visitMethod(access, method, type, signature, thrown);
        if (hurried) {
          return new Hurrier(next);
        }
        return method.equals("<init>") ? next : new Exchanger(next, method);
      }
    }, 0);
    return writer.toByteArray();
  }

  private static final class Hurrier extends MethodVisitor {
    Hurrier(MethodVisitor next) {
      super(Opcodes.ASM9, next);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String type, boolean iface) {
      if (owner.equals("java/lang/Thread") && name.equals("sleep")) {
        super.visitMethodInsn(opcode, Type.getInternalName(Agent.class), "nap", type, false);
      } else {
        super.visitMethodInsn(opcode, owner, name, type, iface);
      }
    }
  }

  private static final class Exchanger extends MethodVisitor {
    private final String method;

    Exchanger(MethodVisitor next, String method) {
      super(Opcodes.ASM9, next);
      this.method = method;
    }

    /** Their limits of a few seconds measure the machine. The runner sets one for all. */
    @Override
    public AnnotationVisitor visitAnnotation(String type, boolean visible) {
      return type.endsWith("/Timeout;") ? null : super.visitAnnotation(type, visible);
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String type, boolean iface) {
      if (owner.equals(CAPACITY) && name.equals("schedule")) {
        super.visitMethodInsn(Opcodes.INVOKESTATIC, Type.getInternalName(Agent.class),
            "beforeRound", "(L" + CAPACITY + ";)L" + CAPACITY + ";", false);
      }
      super.visitMethodInsn(opcode, owner, name, type, iface);
      if ((owner.equals(FAIR) || owner.equals(CAPACITY)) && name.equals("<init>")) {
        exchangeTop(owner);
      }
    }

    @Override
    public void visitInsn(int opcode) {
      if (opcode == Opcodes.ARETURN && method.equals("createScheduler")) {
        exchangeTop(SERVER + "scheduler/ResourceScheduler");
      }
      super.visitInsn(opcode);
    }

    private void exchangeTop(String type) {
      super.visitMethodInsn(Opcodes.INVOKESTATIC, Type.getInternalName(Agent.class), "exchange",
          "(Ljava/lang/Object;)Ljava/lang/Object;", false);
      super.visitTypeInsn(Opcodes.CHECKCAST, type);
    }
  }
}
