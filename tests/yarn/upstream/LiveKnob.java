// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

/** Lets the agent set a knob from within the adapter's package. */
public final class LiveKnob {
  private LiveKnob() {}

  public static void set(LmSupervisor supervisor, String name, int value) {
    supervisor.run(
        m -> m.core.setKnobs(LmCore.LAYER_LIVE, LmText.pack(name, Integer.toString(value))));
  }
}
