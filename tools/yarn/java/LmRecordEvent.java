// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.IOException;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerNode;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * Something that happened. It copies what Hadoop may change, so that the recorder's thread can
 * encode it later. The numbers are those of the fields in tools/record/recording.proto.
 */
class LmRecordEvent {
  /** The fields of a Record. */
  static final int NONE = 0;
  static final int HEADER = 3;
  static final int ASK = 5;
  static final int START = 6;
  static final int END = 7;
  static final int RESIZE = 8;
  static final int WAIT = 9;
  static final int APP = 10;
  static final int APP_END = 11;
  static final int NODE = 12;
  static final int NODE_END = 13;
  static final int SETTINGS = 14;
  static final int RESOURCES = 15;
  static final int USE = 16;
  static final int CLOCK = 17;
  static final int CLOSE = 18;
  static final int DAY = 19;
  static final int TOTAL = 20;

  /** Of an event, in memory, where each place that an ask names adds 1. */
  static final int WEIGHT = 8;

  interface Fields {
    void write(LmRecordFile file) throws IOException;
  }

  final int kind;

  /** For START and APP_END; otherwise null. */
  final ApplicationId app;

  long timeMs;
  int weight = WEIGHT;
  private final Fields fields;

  /** What it means for the daily totals. */
  Consumer<LmRecordTotals> count = totals -> {};

  LmRecordEvent(int kind, ApplicationId app, Fields fields) {
    this.kind = kind;
    this.app = app;
    this.fields = fields;
  }

  private LmRecordEvent counted(Consumer<LmRecordTotals> as) {
    count = as;
    return this;
  }

  void writeFields(LmRecordFile file) throws IOException {
    fields.write(file);
  }

  private static long[] amounts(Resource size) {
    ResourceInformation[] resources = size.getResources();
    long[] amounts = new long[resources.length];
    for (int i = 0; i < amounts.length; i++) {
      amounts[i] = resources[i].getValue();
    }
    return amounts;
  }

  static LmRecordEvent resources() {
    return new LmRecordEvent(RESOURCES, null, file -> {
      for (ResourceInformation resource : ResourceUtils.getResourceTypesArray()) {
        file.text(1, resource.getName());
      }
    });
  }

  static LmRecordEvent node(SchedulerNode node, String partition, boolean lends) {
    long[] capacity = amounts(node.getRMNode().getTotalCapability());
    return new LmRecordEvent(NODE, null, file -> {
      file.name(1, node.getNodeID());
      file.name(2, node.getNodeName());
      file.name(3, node.getRackName());
      file.packed(4, capacity, capacity.length);
      file.name(5, partition);
      file.flag(6, lends);
    });
  }

  static LmRecordEvent nodeEnd(NodeId node) {
    return new LmRecordEvent(NODE_END, null, file -> file.name(1, node))
        .counted(totals -> totals.nodeEnd(node));
  }

  /** The amounts are in the order of Use's fields. */
  static LmRecordEvent use(NodeId node, long[] amounts) {
    Fields fields = file -> {
      file.name(1, node);
      for (int i = 0; i < amounts.length; i++) {
        file.event.writeUInt32(2 + i, (int) Math.min(Math.max(amounts[i], 0), Integer.MAX_VALUE));
      }
    };
    return new LmRecordEvent(USE, null, fields)
        .counted(totals -> totals.use(node, Math.max(amounts[0], 0), Math.max(amounts[1], 0)));
  }

  static LmRecordEvent clock(long aheadMs) {
    return new LmRecordEvent(CLOCK, null, file -> file.event.writeSInt64(1, aheadMs));
  }

  static LmRecordEvent close(boolean more) {
    return new LmRecordEvent(CLOSE, null, file -> file.flag(1, more));
  }

  static LmRecordEvent app(RMApp app, String queue, boolean recovered) {
    int priority =
        app.getApplicationPriority() == null ? 0 : app.getApplicationPriority().getPriority();
    LmTags tags = new LmTags(app);
    Fields fields = file -> {
      file.name(1, app.getApplicationId());
      file.name(2, queue);
      file.name(3, app.getUser());
      file.name(4, tags.kind);
      file.event.writeSInt32(5, priority);
      file.event.writeUInt64(6, tags.gang);
      file.event.writeInt64(7, tags.limitMs);
      file.flag(8, recovered);
      // A query's whole text may be its name.
      String title = String.valueOf(app.getName());
      file.text(9, title.substring(0, Math.min(title.length(), LmText.MAX_NAME)));
    };
    return new LmRecordEvent(APP, null, fields)
        .counted(totals -> totals.app(app.getApplicationId(), queue, app.getUser(), !recovered));
  }

  static LmRecordEvent appEnd(ApplicationId app, Object outcome) {
    Fields fields = file -> {
      file.name(1, app);
      file.name(2, outcome);
    };
    return new LmRecordEvent(APP_END, app, fields).counted(totals -> totals.appEnd(app));
  }

  private static void writeId(LmRecordFile file, ContainerId id) throws IOException {
    file.name(1, id.getApplicationAttemptId().getApplicationId());
    file.event.writeUInt32(2, id.getApplicationAttemptId().getAttemptId());
    file.event.writeUInt64(3, id.getContainerId());
  }

  static LmRecordEvent start(
      Container container, boolean master, boolean recovered, boolean guest, long grantedMs) {
    ContainerId id = container.getId();
    NodeId node = container.getNodeId();
    long[] size = amounts(container.getResource());
    int priority = container.getPriority().getPriority();
    long allocationId = container.getAllocationRequestId();
    Fields fields = file -> {
      writeId(file, id);
      file.name(4, node);
      file.packed(5, size, size.length);
      file.event.writeSInt32(6, priority);
      file.event.writeSInt64(7, allocationId);
      file.flag(8, master);
      file.flag(9, recovered);
      file.flag(10, guest);
      file.event.writeUInt32(11, (int) grantedMs);
    };
    return new LmRecordEvent(START, id.getApplicationAttemptId().getApplicationId(), fields)
        .counted(totals -> totals.start(id, node, size, master, grantedMs));
  }

  static LmRecordEvent resize(Container container) {
    ContainerId id = container.getId();
    long[] size = amounts(container.getResource());
    Fields fields = file -> {
      writeId(file, id);
      file.packed(4, size, size.length);
    };
    return new LmRecordEvent(RESIZE, null, fields).counted(totals -> totals.resize(id, size));
  }

  /** The last two may be null. */
  static LmRecordEvent end(ContainerId id, boolean released, boolean preempted, String cause,
      ApplicationId beneficiary) {
    Fields fields = file -> {
      writeId(file, id);
      file.flag(4, released);
      file.flag(5, preempted);
      file.name(6, cause);
      file.name(7, beneficiary);
    };
    return new LmRecordEvent(END, null, fields).counted(totals -> totals.end(id, preempted));
  }

  static LmRecordEvent waiting(ApplicationId app, String reason, String text) {
    return new LmRecordEvent(WAIT, null, file -> {
      file.name(1, app);
      file.name(2, reason);
      file.text(3, text);
    });
  }

  /** What one call says under one key. */
  static final class Ask extends LmRecordEvent {
    private final ApplicationId asker;
    private final int priority;
    private final long allocationId;
    private final boolean master;
    private long[] size = {};
    private int total = -1;
    private boolean strict;
    private String partition;
    private String[] places = new String[16];
    private int[] counts = new int[16];
    private int nr;

    Ask(ApplicationId asker, int priority, long allocationId, boolean master) {
      super(ASK, null, null);
      this.asker = asker;
      this.priority = priority;
      this.allocationId = allocationId;
      this.master = master;
    }

    boolean hasKey(int otherPriority, long otherId) {
      return priority == otherPriority && allocationId == otherId;
    }

    void add(ResourceRequest request, boolean heedsLabels) {
      String place = request.getResourceName();
      int count = Math.max(request.getNumContainers(), 0);
      if (ResourceRequest.ANY.equals(place)) {
        total = count;
        size = request.getCapability() == null ? size : amounts(request.getCapability());
        strict = !request.getRelaxLocality();
        partition = heedsLabels ? request.getNodeLabelExpression() : null;
        return;
      }
      if (nr == places.length) {
        places = Arrays.copyOf(places, 2 * nr);
        counts = Arrays.copyOf(counts, 2 * nr);
      }
      places[nr] = place;
      counts[nr++] = count;
      weight++;
    }

    @Override
    void writeFields(LmRecordFile file) throws IOException {
      file.name(1, asker);
      file.event.writeSInt32(2, priority);
      file.event.writeSInt64(3, allocationId);
      file.packed(4, size, size.length);
      if (total >= 0) {
        file.event.writeUInt32(5, total);
      }
      writePlaces(file, 6, false);
      writePlaces(file, 8, true);
      file.flag(10, strict);
      file.flag(11, master);
      file.name(12, partition);
    }

    private void writePlaces(LmRecordFile file, int field, boolean racks) throws IOException {
      long[] ids = new long[nr];
      long[] theirCounts = new long[nr];
      int found = 0;
      for (int i = 0; i < nr; i++) {
        if (places[i].startsWith("/") == racks) {
          ids[found] = file.id(places[i]);
          theirCounts[found++] = counts[i];
        }
      }
      file.packed(field, ids, found);
      file.packed(field + 1, theirCounts, found);
    }
  }
}
