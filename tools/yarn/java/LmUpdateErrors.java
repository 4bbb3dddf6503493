// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler;

import org.apache.hadoop.yarn.api.records.UpdateContainerError;

/** Lets the adapter refuse a resize: the method is open only to this package. Not an API. */
public final class LmUpdateErrors {
  private LmUpdateErrors() {}

  public static void add(SchedulerApplicationAttempt attempt, UpdateContainerError error) {
    attempt.addToUpdateContainerErrors(error);
  }
}
