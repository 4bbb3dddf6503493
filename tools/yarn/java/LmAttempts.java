// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler;

import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.yarn.api.records.UpdateContainerError;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;

/** What the adapter needs of an attempt that is open only to this package. Not an API. */
public final class LmAttempts {
  private LmAttempts() {}

  public static void refuseUpdate(SchedulerApplicationAttempt attempt, UpdateContainerError error) {
    attempt.addToUpdateContainerErrors(error);
  }

  /** Those that its master has yet to collect. */
  public static List<RMContainer> undelivered(SchedulerApplicationAttempt attempt) {
    attempt.readLock.lock();
    try {
      return new ArrayList<>(attempt.newlyAllocatedContainers);
    } finally {
      attempt.readLock.unlock();
    }
  }
}
