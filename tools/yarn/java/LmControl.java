// SPDX-License-Identifier: Apache-2.0
package org.apache.hadoop.yarn.server.resourcemanager.scheduler.leftmost;

import java.io.File;
import java.io.IOException;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.MD5Hash;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/**
 * What outlives each core on the operator's side: the socket, the switch, the saved knobs and the
 * live ones. Scheduling matters more than any of them, so their failures are only reported.
 */
final class LmControl {
  final LmSwitch position;

  private final LmHost host;
  private final LmSupervisor supervisor;
  private final Configuration conf;
  private final LmKeptFile file;

  /** This host's copy of the file, for a start at which that cannot be read. */
  private final LmKeptFile copy;

  private final LmErrand reader = new LmErrand("leftmost sysctl file", this::read);

  /** The file as last read, and the last text that a core accepted. */
  private volatile byte[] saved = new byte[0];
  private volatile byte[] accepted = saved;

  /** What sysctl -w had set in the last core, for the next. */
  private volatile byte[] live = new byte[0];

  /**
   * Why the last reading of the file, its last loading, or Hadoop's last reload failed; or null.
   */
  private volatile String readError;
  private volatile String loadError;
  private volatile String queuesError;

  /** This object's monitor guards both. Either may be null. */
  private LmServer server;
  private LmMirror served;

  /** The monitor guards this too. It keeps a slow read's error from hiding its own result. */
  private long reads;

  LmControl(LmHost host, LmSupervisor supervisor, Configuration conf) {
    this.host = host;
    this.supervisor = supervisor;
    this.conf = conf;
    file = new LmKeptFile(conf, conf.getTrimmed(LmKnobs.SYSCTL_FILE, ""));
    String stem = localStem();
    copy = new LmKeptFile(conf, file.isNamed() ? stem + ".conf" : "");
    position = new LmSwitch(conf, stem, file);
    try {
      saved = copy.read();
    } catch (IOException e) {
      LmHost.LOG.warn("leftmost cannot read {}: {}", copy.name(), e.toString());
    }
  }

  /** Several clusters may share a host and its folder. */
  private String localStem() {
    String folder =
        conf.getTrimmed(LmKnobs.STATE_DIR, conf.get("hadoop.tmp.dir") + "/yarn/leftmost");
    String cluster =
        conf.getTrimmed(YarnConfiguration.RM_CLUSTER_ID, conf.get(YarnConfiguration.RM_ADDRESS));
    return new File(folder, MD5Hash.digest(cluster + " " + file.name()).toString().substring(0, 12))
        .getAbsolutePath();
  }

  /**
   * Reads the file and the switch, and puts them in force. If that is slow, it goes on after this
   * has returned. Context: no S.
   */
  void refresh() {
    if (!file.isNamed()) {
      return;
    }
    long before;
    synchronized (this) {
      before = reads;
    }
    if (!reader.run()) {
      synchronized (this) {
        if (reads == before && readError == null) {
          readError = "no answer from " + file.name() + " in " + LmErrand.PATIENCE_S + " s";
          LmHost.LOG.warn("leftmost keeps the knobs that it last saw: {}", readError);
          showReloadError();
        }
      }
    }
  }

  /** A standby goes on reading, so that its copy is fresh if it must take over in an outage. */
  private boolean read() {
    String error = null;
    try {
      byte[] before = saved;
      take(before, file.read());
      position.exchange();
    } catch (IOException | RuntimeException e) {
      error = "cannot use " + file.name() + ": " + e;
    }
    synchronized (this) {
      if (error != null && !supervisor.isStopped()) {
        LmHost.LOG.error("leftmost keeps the knobs that it last saw: {}", error);
      }
      reads++;
      readError = error;
      showReloadError();
    }
    return supervisor.filesRead() && error == null;
  }

  /** A read that began before a save may end after it, with the older text. */
  private synchronized void take(byte[] before, byte[] text) {
    if (saved == before) {
      written(text);
    }
  }

  synchronized void written(byte[] text) {
    saved = text;
    copy.keep(text);
  }

  /** After the switch was set. Context: no S. */
  void shareSwitch() {
    refresh();
    String error = readError;
    if (error != null && position.isShared()) {
      throw new IllegalStateException("done here, but the other ResourceManager may not know it "
          + "yet, and this one keeps trying to tell it: " + error);
    }
  }

  /** Gives a new core every knob that the operator has set. Its queues must be in place. */
  void restore(LmMirror mirror) {
    mirror.knobs.load(conf, live);
    load(mirror);
    if (loadError != null) {
      mirror.knobs.loadSaved(conf, file.name(), accepted);
    }
  }

  void load(LmMirror mirror) {
    byte[] text = saved;
    if (!file.isNamed()) {
      return;
    }
    try {
      mirror.knobs.loadSaved(conf, file.name(), text);
      accepted = text;
      loadError = null;
    } catch (IllegalStateException e) {
      loadError = e.getMessage();
      LmHost.LOG.error("leftmost keeps the knobs that it had: {}", loadError);
    }
    mirror.relayLog();
    showReloadError();
  }

  byte[] savedKnobs() {
    return loadError == null ? saved : accepted;
  }

  byte[] liveKnobs() {
    return live;
  }

  /** Null if the core has accepted the text. */
  String loadError() {
    return loadError;
  }

  /** Empty if the last reload went well. */
  String reloadError() {
    return Stream.of(queuesError, readError, loadError)
        .filter(Objects::nonNull)
        .findFirst()
        .orElse("");
  }

  /** The error is null if Hadoop has reloaded its queues. */
  void queuesReloaded(String error) {
    queuesError = error;
    showReloadError();
  }

  private synchronized void showReloadError() {
    if (server != null) {
      server.setReloadError(LmText.pack(reloadError()));
    }
  }

  /**
   * Opens the socket if need be. The mirror is null if the switch is off. Returns why it cannot, or
   * null.
   */
  synchronized String serve(LmMirror mirror) {
    String socket = conf.getTrimmed(LmKnobs.SOCKET, "");
    if (socket.isEmpty() || !supervisor.isCurrent(mirror)) {
      return null;
    }
    try {
      if (server == null) {
        server =
            new LmServer(host, supervisor, file, socket, conf.getTrimmed(LmKnobs.SOCKET_GROUP, ""));
        showReloadError();
      }
      if (mirror == null) {
        server.serveNone(LmText.pack(Objects.toString(position.whyOff(), "")));
      } else {
        server.serve(mirror.core);
      }
      served = mirror;
      return null;
    } catch (IllegalStateException e) {
      LmHost.LOG.error("leftmost has no control socket: {}", e.getMessage());
      return e.getMessage();
    }
  }

  /** Before a core is freed. Clients are told the cause. */
  synchronized void leave(LmMirror mirror, String cause) {
    if (served == mirror) {
      served = null;
      server.serveNone(LmText.pack(cause));
    }
    try {
      live = mirror.core.knobsOf(LmCore.LAYER_LIVE);
    } catch (IllegalStateException e) {
      LmHost.LOG.warn("leftmost has lost its live knobs: {}", e.getMessage());
    }
  }

  /** Context: after the last leave(), with no lock held. */
  void close() {
    LmServer closing;
    synchronized (this) {
      closing = server;
      server = null;
    }
    reader.close();
    if (closing != null) {
      closing.stop();
    }
  }
}
