// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Locale;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.QueueState;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppEventType;

/** What leftmost refuses that stock would take: a closed queue, or a bad tag. */
final class LmAdmission {
  private final LmHost host;
  private final LmSupervisor supervisor;

  LmAdmission(LmHost host, LmSupervisor supervisor) {
    this.host = host;
    this.supervisor = supervisor;
  }

  /** Returns false once it has rejected the application. */
  boolean admit(ApplicationId id, String queue) {
    if (!supervisor.isEnabled()) {
      return true;
    }
    try {
      checkName(queue);
      checkRoom(queue);
      checkOpen(queue);
      LmTags tags = new LmTags(host.context().getRMApps().get(id));
      if (tags.fault != null) {
        throw new YarnException(tags.fault);
      }
      return true;
    } catch (YarnException e) {
      reject(id, e.getMessage());
      return false;
    }
  }

  void reject(ApplicationId id, String cause) {
    String message = "Rejected " + id + ": " + cause;
    LmHost.LOG.info(message);
    host.context().getDispatcher().getEventHandler().handle(
        new RMAppEvent(id, RMAppEventType.APP_REJECTED, message));
  }

  void checkOpen(String queue) throws YarnException {
    QueueState[] state = {QueueState.RUNNING};
    if (LmText.isName(queue)) {
      supervisor.run(m -> state[0] = m.knobs.state(queue));
    }
    if (state[0] != QueueState.RUNNING) {
      throw new YarnException("queue " + queue + " is " + state[0].name().toLowerCase(Locale.ROOT)
          + " and admits no application");
    }
  }

  /** The other half is for the users' groups, and for the operator's own queues. */
  private void checkRoom(String queue) throws YarnException {
    int[] queues = {0};
    supervisor.run(m -> queues[0] = m.queues.names().size());
    if (queues[0] >= LmCore.MAX_QUEUES / 2 && host.findQueue(queue) == null) {
      throw new YarnException("there are " + queues[0] + " queues, and no more are created");
    }
  }

  private static void checkName(String queue) throws YarnException {
    if (!LmQueue.fits(queue)) {
      throw new YarnException("a queue's full name has at most " + LmText.MAX_NAME + " bytes and "
          + LmCore.MAX_QUEUE_DEPTH + " levels, no control characters, and no part "
          + LmQueue.UNLISTED.substring(1));
    }
  }
}
