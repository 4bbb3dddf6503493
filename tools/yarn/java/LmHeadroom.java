// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.Allocation;
import org.apache.hadoop.yarn.util.resource.Resources;

/**
 * Keeps a master's headroom within the limits that only the core knows. Told of room that it cannot
 * have, MapReduce would keep its reducers while the maps that they wait for never start.
 */
final class LmHeadroom {
  private LmHeadroom() {}

  /**
   * Most calls need not wait for the core's lock: it is asked again only if its last answer, which
   * passes renew, was below Hadoop's. Context: no A.
   */
  static void limit(LmMirror mirror, LmApp app, Allocation answer) {
    Resource hadoops = answer.getResourceLimit();
    if (app == null || hadoops == null || Resources.fitsIn(hadoops, app.allowed)) {
      return;
    }
    long[] stats = new long[LmCore.STATS_WORDS];
    app.locked(() -> {
      if (!app.gone && mirror.core.appStats(app.id, stats)) {
        note(app, stats);
        answer.setResourceLimit(Resources.componentwiseMin(hadoops, app.allowed));
      }
    });
  }

  /** The words are those of LmCore.appStats(). Context: any. */
  static void note(LmApp app, long[] stats) {
    app.allowed = LmWords.resource(stats, LmCore.STATS_ALLOWED);
  }
}
