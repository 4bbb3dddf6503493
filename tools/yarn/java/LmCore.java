// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

/**
 * One scheduler of the C library. The methods are those of include/leftmost, and jni/ has their
 * other halves. A call that fails throws IllegalStateException with the core's own words.
 *
 * <p>The constants repeat the headers'; jni/constants.c does not compile unless they agree.
 */
public final class LmCore {
  public static final int RESOURCES = 8;
  static final int MAX_QUEUE_DEPTH = 32;
  static final int MAX_PLACES = 1 << 20;
  public static final int MAX_RACKS = 1 << 16;
  static final int MAX_CONTAINERS = 1 << 23;
  static final int MAX_QUEUES = 1 << 16;
  static final int MAX_ATTRIBUTES = 64;
  static final int MAX_TAGS = 8;
  static final long MAX_AMOUNT = 1L << 40;
  public static final long UNLIMITED = Long.MAX_VALUE;
  public static final int INHERIT = -1;
  static final int ANYWHERE = 0;

  static final int NODE_LOCAL = 0;
  static final int RACK_LOCAL = 1;
  static final int CONTAINER_MASTER = 1;
  static final int CONTAINER_GANG = 2;
  static final int CONTAINER_GROWN = 4;
  static final int CONTAINER_GUEST = 8;
  static final int REQUEST_MASTER = 1;
  static final int REQUEST_REPLACE = 2;
  static final int REQUEST_ADMITTED = 4;
  static final int RULE_NONE_OF = 1;
  static final int RULE_RACK = 2;
  static final int RULE_ANY_APP = 4;
  static final int RELEASE_LINGER = 1;
  static final int RELEASE_FINISHED = 2;
  static final int RELEASE_FAILED = 4;
  static final int RESIZE_FORCE = 2;
  public static final int QUEUE_PARENT = 1;
  public static final int QUEUE_NO_PREEMPT = 2;
  public static final int QUEUE_SPARE_MASTERS = 4;
  public static final int QUEUE_TAKE_MASTERS = 8;
  public static final int CAPACITY_PARENT = 1;
  public static final int CAPACITY_DOMINANT = 2;
  public static final int CAPACITY_FAIR = 4;
  public static final int CAPACITY_RANKED = 8;
  public static final int CAPACITY_EXEMPT = 16;
  public static final int CAPACITY_EXEMPT_WITHIN = 32;
  public static final int POLICY_FAIR = 0;
  public static final int POLICY_DRF = 1;
  public static final int POLICY_FIFO = 2;
  public static final int HADOOP_FAIR = 0;
  public static final int HADOOP_CAPACITY = 1;
  static final int LAYER_START = 2;
  static final int LAYER_LIVE = 3;
  static final int NOTICE_WARN = 0;
  static final int NOTICE_KILL = 1;
  static final int NOTICE_GANG_BROKEN = 2;
  static final int NOTICE_GANG_REFUSED = 3;
  static final int NOTICE_SPARED = 4;
  static final int NOTICE_GANG_DISBANDED = 6;
  static final int NOTICE_GANG_TIMED_OUT = 7;
  static final int CAUSE_MINIMUM = 1;
  static final int CAUSE_SHARE = 2;
  static final int CAUSE_PRIORITY = 3;
  static final int CAUSE_OVERRUN = 4;
  static final int CAUSE_GUEST = 5;
  static final int CAUSE_OVERCOMMIT = 6;
  static final int CAUSE_DEADLOCK = 7;

  /** The words of a grant, in readBeat(). A reservation has the same form. */
  static final int GRANT_CONTAINER = 0;
  static final int GRANT_APP = 1;
  static final int GRANT_NODE = 2;
  static final int GRANT_ALLOCATION = 3;
  static final int GRANT_PRIORITY = 4;
  static final int GRANT_LOCALITY = 5;
  static final int GRANT_FLAGS = 6;
  static final int GRANT_SIZE = 7;
  static final int GRANT_WORDS = GRANT_SIZE + RESOURCES;

  /** The words of a notice, in poll(). */
  static final int NOTICE_TYPE = 0;
  static final int NOTICE_APP = 1;
  static final int NOTICE_CONTAINER = 2;
  static final int NOTICE_NODE = 3;
  static final int NOTICE_BENEFICIARY = 4;
  static final int NOTICE_CAUSE = 5;
  static final int NOTICE_WORDS = 6;

  /** The words of nodeStats() and appStats(). */
  static final int STATS_CONTAINERS = 0;
  static final int STATS_PENDING = 1;
  static final int STATS_RUNNABLE = 2;
  static final int STATS_WAITING_MS = 3;
  static final int STATS_USED = 4;
  /** A node's own size, or an application's share. */
  static final int STATS_ROOM = STATS_USED + RESOURCES;
  /** For an application alone. */
  static final int STATS_ALLOWED = STATS_ROOM + RESOURCES;
  static final int STATS_WORDS = STATS_ALLOWED + RESOURCES;

  /** The words of totals(). Grants are by enum lm_locality. */
  static final int TOTAL_NODES = 0;
  static final int TOTAL_APPS = 1;
  static final int TOTAL_BYTES = 2;
  static final int TOTAL_GANGS = 3;
  static final int TOTAL_PREEMPTED = 4;
  static final int TOTAL_ASKED_MB = 5;
  static final int TOTAL_USED_MB = 6;
  static final int TOTAL_EXTRA_MB = 7;
  static final int TOTAL_EXTRA_VCORES = 8;
  static final int TOTAL_RESTING = 9;
  static final int TOTAL_SATURATED = 10;
  static final int TOTAL_RECLAIMED = 11;
  static final int TOTAL_GRANTS = 12;
  static final int TOTAL_WORDS = TOTAL_GRANTS + 4;

  /** The address of a struct host; only the native methods read it. */
  private final long host = create();

  LmCore() {}

  static native String version();

  static native void markCrashes(byte[] lastAndBefore);

  private static native long create();

  /** Context: no other call is in progress, and none follows. */
  native void destroy();

  /** What the core has logged since the last call, a line each. */
  native byte[] takeLog();

  native int defineResource(byte[] name);

  native void setTime(long nowMs);

  /** Each queue has names and words, as jni/config.c reads them. It follows impliedKnobs(). */
  native void configure(byte[] names, long[] queues, byte[] knobs);

  /** The knobs that a ResourceManager's properties imply. Both are names and values in turn. */
  native byte[] impliedKnobs(int scheduler, byte[] properties);

  native void setKnobs(int layer, byte[] knobs);

  /** Replaces LAYER_START with the base and, over that, the text of a sysctl file. */
  native void loadSysctl(byte[] path, byte[] text, byte[] base);

  native byte[] knob(byte[] name);

  /** Names and values of the layer's knobs that are in effect, as setKnobs() takes them. */
  native byte[] knobsOf(int layer);

  native int place(byte[] name, boolean rack);

  native void definePartition(byte[] name, boolean lends);

  /** The texts are host, rack and partition. */
  native void addNode(int node, byte[] texts, long[] capacity);

  native void removeNode(int node);

  native void resizeNode(int node, long[] capacity);

  native void drainNode(int node, boolean draining);

  native void reportUse(
      int node, long memoryMb, double cpu, double machineMemory, double machineCpu);

  native void extraRoom(int node, long[] extra);

  /** Names and values in turn. */
  native void setAttributes(int node, byte[] attributes);

  /** The texts are queue, user, name and kind. */
  native void addApp(int app, byte[] texts, int priority, boolean held, long gang, long limitMs);

  /** Its containers linger. */
  native void removeApp(int app);

  native void moveApp(int app, byte[] queue);

  native void holdApp(int app, boolean held);

  native void setPriority(int app, int priority);

  native void blacklist(int app, int[] places);

  /**
   * The words are a size, and then one count() for each place. Returns false if the rules, which
   * may be null, are too many or contradict each other.
   */
  boolean ask(int app, int priority, long allocationId, int flags, LmWords words, LmRules rules) {
    return ask(app, priority, allocationId, flags | REQUEST_ADMITTED, words.array, words.size,
        rules == null ? null : rules.texts(), rules == null ? null : rules.words());
  }

  private native boolean ask(int app, int priority, long allocationId, int flags, long[] words,
      int nrWords, byte[] ruleTexts, long[] ruleWords);

  static long count(int place, int count, boolean strict) {
    return (long) place << 32 | (long) Math.max(count, 0) << 1 | (strict ? 1 : 0);
  }

  /**
   * Returns twice the number of grants, plus 1 if the node is reserved.
   * Context: one at a time, with its readBeat().
   */
  native int heartbeat(int node);

  /** Returns the number of grants. Context: as for heartbeat(). */
  native int grantNow(int app);

  /** Writes the last heartbeat's grants, and after them its reservation. */
  native void readBeat(long[] words);

  native void takeBack(long container);

  native void release(long container, int flags);

  native void recover(int node, long container, int app, int flags, long[] size);

  native void setTags(long container, byte[] tags);

  /** Returns 0 if it holds the size, 1 if it waits, and -1 if it never can. */
  native int resize(long container, long[] size, int flags);

  native void update();

  /** Writes the next notice, if there is one. */
  native boolean poll(long[] notice);

  /** Writes its fair share, its steady share and its masters' limit, if the core has the queue. */
  native boolean queueShares(byte[] queue, long[] shares);

  native void nodeStats(int node, long[] stats);

  /** Returns false if the application has gone. */
  native boolean appStats(int app, long[] stats);

  native byte[] queueOf(int app);

  native void totals(long[] totals);

  /** Empty if the application has gone. */
  native byte[] explain(int app);

  /** The word for it, such as "queue_max". */
  native byte[] reason(int app);

  /** The first fault in the core's own structures; empty if there is none. */
  native byte[] verify();
}
