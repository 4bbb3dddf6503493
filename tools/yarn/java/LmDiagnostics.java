// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.util.Comparator;
import java.util.List;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.SchedulerApplicationAttempt;

/**
 * Says why an application waits in YARN's own diagnostics, which its page, REST and "yarn
 * application -status" show. Context: a pass, without S, unless a method says otherwise.
 */
final class LmDiagnostics {
  /** An explanation may look at every node, so each refresh gives only so many, in turns. */
  private static final int MOST_EXPLAINED = 64;

  private final LmMirror mirror;

  /** Counts refreshes. */
  private long number;

  LmDiagnostics(LmMirror mirror) {
    this.mirror = mirror;
  }

  /** Context: any. */
  String explain(LmApp app) {
    String held = app.whyHeld();
    return held != null ? held : LmText.text(mirror.core.explain(app.id));
  }

  /** Those whose text is oldest go first. */
  void refresh(List<LmApp> waiting) {
    number++;
    mirror.apps.explainHeld();
    waiting.sort(Comparator.comparingLong(app -> app.explainedIn));
    for (LmApp app : waiting.subList(0, Math.min(waiting.size(), MOST_EXPLAINED))) {
      app.explainedIn = number;
      String why = explain(app);
      app.locked(() -> show(app, why));
    }
  }

  /** Context: A. */
  private void show(LmApp app, String why) {
    if (app.gone) {
      return;
    }
    if (!app.attempt.isWaitingForAMContainer()) {
      set(app, "Waiting for containers. " + why);
    } else if (!app.held) {
      app.attempt.updateAMContainerDiagnostics(SchedulerApplicationAttempt.AMState.ACTIVATED, why);
    }
  }

  /** Hadoop would go on showing the text after the application had ended. Context: any. */
  void clear(LmApp app) {
    if (app.diagnosed) {
      set(app, null);
    }
  }

  /** RMApp.getRMAppAttempt() would take the application's lock, which comes before A. */
  private void set(LmApp app, String text) {
    RMApp submitted = mirror.submitted(app.attempt);
    RMAppAttempt attempt = submitted == null ? null : submitted.getCurrentAppAttempt();
    app.diagnosed = text != null;
    if (attempt != null
        && app.attempt.getApplicationAttemptId().equals(attempt.getAppAttemptId())) {
      attempt.updateAMLaunchDiagnostics(text);
    }
  }
}
