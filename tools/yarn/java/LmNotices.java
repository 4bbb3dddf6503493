// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerUtils;

/** Acts on what the core decides outside heartbeats. */
final class LmNotices {
  private final LmMirror mirror;
  private final long[] notice = new long[LmCore.NOTICE_WORDS];

  /** The containers that are in their masters' preemption messages. Any thread may clear it. */
  private final Map<RMContainer, LmApp> warned = new ConcurrentHashMap<>();

  LmNotices(LmMirror mirror) {
    this.mirror = mirror;
  }

  void takeAll() {
    warned.keySet().removeIf(RMContainer::completed);
    while (mirror.core.poll(notice)) {
      LmApp app = mirror.apps.get(notice[LmCore.NOTICE_APP]);
      LmNode node = mirror.nodes.get(notice[LmCore.NOTICE_NODE]);
      if (app != null) {
        act(app, node == null ? null : node.container(notice[LmCore.NOTICE_CONTAINER]));
      }
    }
  }

  /** The container, which may be null, may have ended since the core decided. */
  private void act(LmApp app, RMContainer container) {
    boolean live = container != null && mirror.apps.owner(container) == app;
    ApplicationId name = app.attempt.getApplicationId();
    switch ((int) notice[LmCore.NOTICE_TYPE]) {
      case LmCore.NOTICE_WARN:
        if (live) {
          warn(app, container);
        }
        break;
      case LmCore.NOTICE_KILL:
        if (live) {
          kill(app, container);
        }
        break;
      case LmCore.NOTICE_SPARED:
        if (live) {
          LmHost.LOG.info("Sparing {}, whose room is no longer needed", container);
          spare(container);
        }
        break;
      case LmCore.NOTICE_GANG_BROKEN:
        LmHost.LOG.info("The gang of {} has lost a member", name);
        break;
      case LmCore.NOTICE_GANG_REFUSED:
        LmHost.LOG.warn("The gang of {} cannot start: {}", name, mirror.diagnostics.explain(app));
        break;
      case LmCore.NOTICE_GANG_DISBANDED:
        mirror.supervisor.startedGangs.add(app.attempt);
        break;
      case LmCore.NOTICE_GANG_TIMED_OUT:
        // As Hadoop ends one that is past its lifetime: another attempt would fare no better.
        mirror.host.context().getDispatcher().getEventHandler().handle(new RMAppEvent(name,
            RMAppEventType.KILL, "Ended by gang.timeout_ms. " + mirror.diagnostics.explain(app)));
        break;
      default:
        break; // The core has logged it.
    }
  }

  private void warn(LmApp app, RMContainer container) {
    LmHost.LOG.info(
        "Preempting {} from queue {} {}", container, app.attempt.getQueueName(), purpose());
    warned.put(container, app);
    mirror.host.warn(app.attempt, container);
  }

  private void kill(LmApp app, RMContainer container) {
    LmHost.LOG.info("Killing {} {}", container, purpose());
    LmApp other = notice[LmCore.NOTICE_CAUSE] == LmCore.CAUSE_OVERCOMMIT
        ? null
        : mirror.apps.get(notice[LmCore.NOTICE_BENEFICIARY]);
    String diagnostics = SchedulerUtils.PREEMPTED_CONTAINER + " " + purpose();
    LmRecorder.killing(notice[LmCore.NOTICE_CAUSE],
        other == null ? null : other.attempt.getApplicationId(),
        () -> mirror.host.preempt(app.attempt, container, diagnostics));
  }

  /** For whom and why the notice's container is taken. */
  private String purpose() {
    LmApp other = mirror.apps.get(notice[LmCore.NOTICE_BENEFICIARY]);
    String whom = other == null ? "for an application that has ended"
                                : "for " + other.attempt.getApplicationId() + " in queue "
            + mirror.host.fullName(other.attempt.getQueue());
    switch ((int) notice[LmCore.NOTICE_CAUSE]) {
      case LmCore.CAUSE_MINIMUM:
        return whom + ", which is below a minimum share";
      case LmCore.CAUSE_SHARE:
        return whom + ", which is below its fair share";
      case LmCore.CAUSE_PRIORITY:
        return whom + ", which has a higher priority";
      case LmCore.CAUSE_OVERRUN:
        return whom + ", whose gang had lent the room until the victim's leftmost.limit";
      case LmCore.CAUSE_GUEST:
        return whom + ", whose label had lent the room";
      case LmCore.CAUSE_DEADLOCK:
        return whom + ", since the two gangs' masters kept each other from starting";
      case LmCore.CAUSE_OVERCOMMIT:
        return "because it ran on overcommitted room, and its node's memory is nearly all in use";
      default:
        return whom;
    }
  }

  /** No later core would kill them. Context: any. */
  void spareAll() {
    warned.keySet().forEach(this::spare);
  }

  private void spare(RMContainer container) {
    LmApp app = warned.remove(container);
    if (app != null) {
      mirror.host.spare(app.attempt, container);
    }
  }
}
