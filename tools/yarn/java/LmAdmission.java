// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair;

import java.util.Locale;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.RMContext;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What leftmost refuses that FairScheduler would take: a closed queue, or a bad tag. */
final class LmAdmission {
  private static final Logger LOG = LoggerFactory.getLogger(LeftmostScheduler.class);

  private LmAdmission() {}

  /** Returns false once it has rejected the application. */
  static boolean admit(LeftmostScheduler scheduler, ApplicationId id, String queue) {
    RMContext context = scheduler.getRMContext();
    try {
      checkName(LmQueues.fullName(queue));
      checkOpen(scheduler, queue);
      LmTags tags = new LmTags(context.getRMApps().get(id));
      if (tags.fault != null) {
        throw new YarnException(tags.fault);
      }
      return true;
    } catch (YarnException e) {
      String message = "Rejected " + id + ": " + e.getMessage();
      LOG.info(message);
      context.getDispatcher().getEventHandler().handle(
          new RMAppEvent(id, RMAppEventType.APP_REJECTED, message));
      return false;
    }
  }

  static void checkOpen(LeftmostScheduler scheduler, String queue) throws YarnException {
    QueueState[] state = {QueueState.RUNNING};
    if (LmText.isName(LmQueues.fullName(queue))) {
      scheduler.supervisor.run(m -> state[0] = m.knobs.state(queue));
    }
    if (state[0] != QueueState.RUNNING) {
      throw new YarnException("queue " + LmQueues.fullName(queue) + " is "
          + state[0].name().toLowerCase(Locale.ROOT) + " and admits no application");
    }
  }

  /** Any user may name a new queue, and one that the core refuses would end in a fallback. */
  private static void checkName(String queue) throws YarnException {
    if (!LmText.isName(queue) || queue.split("\\.").length > LmCore.MAX_QUEUE_DEPTH) {
      throw new YarnException("a queue's full name has at most " + LmText.MAX_NAME + " bytes and "
          + LmCore.MAX_QUEUE_DEPTH + " levels, and no control characters");
    }
  }
}
